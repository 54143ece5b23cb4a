/* Exact counts by 64-bit key. Entries lie packed in two arrays, so they can be read or copied
 * without a scan of the hash table. A zeroed tally is empty. */
#pragma once

#include "base/hash.h"

#include <stddef.h>
#include <stdint.h>

struct count_map {
    uint64_t *keys;
    uint32_t *counts;
    uint32_t *slots; /* an entry's index plus 1, or 0 */
    uint32_t size, capacity;
    unsigned shift;
};

constexpr int COUNT_MAP_SLOTS_PER_ENTRY = 4;

/* An empty tally for up to `most` entries, in arrays that are the caller's. `slots` needs room for
 * 2 * most * COUNT_MAP_SLOTS_PER_ENTRY. It must not be freed, cleared or subtracted from. */
struct count_map count_map_in(uint64_t *keys, uint32_t *counts, uint32_t *slots, uint32_t most);

/* Makes room for more entries. */
void count_map_enlarge(struct count_map *count_map);

static inline size_t count_map_home(const struct count_map *count_map, uint64_t key)
{
    return hash_quickly(key) >> count_map->shift;
}

static inline size_t count_map_slot_mask(const struct count_map *count_map)
{
    return (size_t)count_map->capacity * COUNT_MAP_SLOTS_PER_ENTRY - 1;
}

/* The slot that holds the key, or the free one where it belongs. */
static inline uint32_t *count_map_slot(const struct count_map *count_map, uint64_t key)
{
    size_t at = count_map_home(count_map, key);
    while (count_map->slots[at] && count_map->keys[count_map->slots[at] - 1] != key)
        at = (at + 1) & count_map_slot_mask(count_map);
    return &count_map->slots[at];
}

/* Asks for the key's slot to be brought into the cache. */
static inline void count_map_prefetch_slot(const struct count_map *count_map, uint64_t key)
{
    if (count_map->size)
        __builtin_prefetch(&count_map->slots[count_map_home(count_map, key)]);
}

/* Adds to the key's count and returns its index, which holds until an entry is removed. */
static inline uint32_t count_map_add(struct count_map *count_map, uint64_t key, uint32_t count)
{
    if (count_map->size == count_map->capacity)
        count_map_enlarge(count_map);
    uint32_t *slot = count_map_slot(count_map, key);
    if (!*slot) {
        count_map->keys[count_map->size] = key;
        count_map->counts[count_map->size] = 0;
        *slot = ++count_map->size;
    }
    count_map->counts[*slot - 1] += count;
    return *slot - 1;
}

/* The key's count, or 0. */
static inline uint32_t count_map_count(const struct count_map *count_map, uint64_t key)
{
    uint32_t slot = count_map->size ? *count_map_slot(count_map, key) : 0;
    return slot ? count_map->counts[slot - 1] : 0;
}

/* Takes back what was added, and removes an entry that reaches 0. Returns what is left. */
uint32_t count_map_subtract(struct count_map *count_map, uint64_t key, uint32_t count);

/* Removes every entry and keeps the memory. */
void count_map_clear(struct count_map *count_map);

void count_map_free(struct count_map *count_map);
