#include "base/containers/count_map.h"

#include "base/memory.h"

#include <string.h>

constexpr int SMALLEST_CAPACITY = 8;

static void set_capacity(struct count_map *count_map, size_t capacity)
{
    memory_free(count_map->slots);
    count_map->slots =
        memory_zeroed(capacity * COUNT_MAP_SLOTS_PER_ENTRY, sizeof *count_map->slots);
    count_map->keys = memory_resize(count_map->keys, capacity, sizeof *count_map->keys);
    count_map->counts = memory_resize(count_map->counts, capacity, sizeof *count_map->counts);
    count_map->capacity = (uint32_t)capacity;
    count_map->shift = (unsigned)__builtin_clzll(count_map_slot_mask(count_map));
    for (uint32_t i = 0; i < count_map->size; i++)
        *count_map_slot(count_map, count_map->keys[i]) = i + 1;
}

struct count_map count_map_in(uint64_t *keys, uint32_t *counts, uint32_t *slots, uint32_t most)
{
    struct count_map count_map = {keys, counts, slots,
                                  .capacity = 2U << (31 - __builtin_clz(most))};
    count_map.shift = (unsigned)__builtin_clzll(count_map_slot_mask(&count_map));
    memset(slots, 0, (count_map_slot_mask(&count_map) + 1) * sizeof *slots);
    return count_map;
}

void count_map_enlarge(struct count_map *count_map)
{
    if (count_map->capacity > UINT32_MAX / 2)
        memory_charge(SIZE_MAX); /* indexes are 32-bit: refuse rather than wrap */
    set_capacity(count_map,
                 count_map->capacity ? 2 * (size_t)count_map->capacity : SMALLEST_CAPACITY);
}

/* Frees a slot, and moves up any later entry whose search would now stop short of it. */
static void close_gap(struct count_map *count_map, size_t gap)
{
    size_t mask = count_map_slot_mask(count_map);
    for (size_t at = (gap + 1) & mask; count_map->slots[at]; at = (at + 1) & mask) {
        size_t home = count_map_home(count_map, count_map->keys[count_map->slots[at] - 1]);
        if (((at - home) & mask) >= ((at - gap) & mask)) {
            count_map->slots[gap] = count_map->slots[at];
            gap = at;
        }
    }
    count_map->slots[gap] = 0;
}

uint32_t count_map_subtract(struct count_map *count_map, uint64_t key, uint32_t count)
{
    uint32_t *slot = count_map_slot(count_map, key);
    uint32_t index = *slot - 1;
    count_map->counts[index] -= count;
    if (count_map->counts[index])
        return count_map->counts[index];

    close_gap(count_map, (size_t)(slot - count_map->slots));
    uint32_t last = --count_map->size;
    if (index != last) {
        *count_map_slot(count_map, count_map->keys[last]) = index + 1;
        count_map->keys[index] = count_map->keys[last];
        count_map->counts[index] = count_map->counts[last];
    }
    if (count_map->capacity > 1024 && count_map->size < count_map->capacity / 8)
        set_capacity(count_map, count_map->capacity / 2);
    return 0;
}

void count_map_clear(struct count_map *count_map)
{
    /* After a burst, clearing must not go on costing what the burst did. */
    if (count_map->capacity > 64 && count_map->size < count_map->capacity / 16)
        count_map_free(count_map);
    if (count_map->size)
        memset(count_map->slots, 0,
               (count_map_slot_mask(count_map) + 1) * sizeof *count_map->slots);
    count_map->size = 0;
}

void count_map_free(struct count_map *count_map)
{
    memory_free(count_map->keys);
    memory_free(count_map->counts);
    memory_free(count_map->slots);
    *count_map = (struct count_map){};
}
