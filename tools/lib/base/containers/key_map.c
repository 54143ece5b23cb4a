#include "base/containers/key_map.h"

#include "base/memory.h"

void key_map_reserve(struct key_map *map, size_t count)
{
    struct key_map old = *map;
    map->capacity = 3 * count + 1;
    map->entries = memory_zeroed(map->capacity, sizeof *map->entries);
    KEY_MAP_EACH (entry, &old)
        *key_map_find(map, entry->key) = *entry;
    memory_free(old.entries);
}

void key_map_free(struct key_map *map)
{
    memory_free(map->entries);
    *map = (struct key_map){};
}
