/* A hash table from 64-bit keys to 64-bit values, in which a value of 0 means that the key is
 * absent. A zeroed map is empty. */
#pragma once

#include "base/hash.h"

struct key_map {
    struct key_map_entry {
        uint64_t key, value;
    } *entries;
    size_t count, capacity;
};

#define KEY_MAP_EACH(entry, map)                                                                   \
    for (const struct key_map_entry *(entry) = (map)->entries;                                     \
         (size_t)((entry) - (map)->entries) < (map)->capacity; (entry)++)                          \
        if ((entry)->value)

/* Makes room for `count` keys in all. */
void key_map_reserve(struct key_map *map, size_t count);

/* The capacity is mixed in, or copying a map into a smaller one would pile its keys up. */
static inline size_t key_map_home(const struct key_map *map, uint64_t key)
{
    return hash_scale(hash_quickly(key + map->capacity), map->capacity);
}

static inline void key_map_prefetch(const struct key_map *map, uint64_t key)
{
    if (map->count)
        __builtin_prefetch(&map->entries[key_map_home(map, key)]);
}

/* The entry that holds the key, or the free one where it belongs. */
static inline struct key_map_entry *key_map_find(const struct key_map *map, uint64_t key)
{
    size_t at = key_map_home(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = at + 1 < map->capacity ? at + 1 : 0;
    return &map->entries[at];
}

static inline uint64_t key_map_get(const struct key_map *map, uint64_t key)
{
    return map->count ? key_map_find(map, key)->value : 0;
}

static inline bool key_map_is_full(const struct key_map *map)
{
    return 3 * map->count >= 2 * map->capacity;
}

/* The key's value. If that is 0, the caller must change it before the map is used again. */
static inline uint64_t *key_map_at(struct key_map *map, uint64_t key)
{
    if (key_map_is_full(map))
        key_map_reserve(map, map->count + 4);
    struct key_map_entry *entry = key_map_find(map, key);
    map->count += !entry->value;
    entry->key = key;
    return &entry->value;
}

/* Leaves the map empty. */
void key_map_free(struct key_map *map);
