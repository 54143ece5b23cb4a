#include "base/containers/count_map.h"

#include "base/memory.h"

#include <string.h>

constexpr int SMALLEST_CAPACITY = 8;

static void set_capacity(struct tally *tally, size_t capacity)
{
    memory_free(tally->slots);
    tally->slots = memory_zeroed(capacity * TALLY_SLOTS_PER_ENTRY, sizeof *tally->slots);
    tally->keys = memory_resize(tally->keys, capacity, sizeof *tally->keys);
    tally->counts = memory_resize(tally->counts, capacity, sizeof *tally->counts);
    tally->capacity = (uint32_t)capacity;
    tally->shift = (unsigned)__builtin_clzll(tally_slot_mask(tally));
    for (uint32_t i = 0; i < tally->size; i++)
        *tally_slot(tally, tally->keys[i]) = i + 1;
}

struct tally tally_in(uint64_t *keys, uint32_t *counts, uint32_t *slots, uint32_t most)
{
    struct tally tally = {keys, counts, slots, .capacity = 2U << (31 - __builtin_clz(most))};
    tally.shift = (unsigned)__builtin_clzll(tally_slot_mask(&tally));
    memset(slots, 0, (tally_slot_mask(&tally) + 1) * sizeof *slots);
    return tally;
}

void tally_enlarge(struct tally *tally)
{
    if (tally->capacity > UINT32_MAX / 2)
        memory_charge(SIZE_MAX); /* indexes are 32-bit: refuse rather than wrap */
    set_capacity(tally, tally->capacity ? 2 * (size_t)tally->capacity : SMALLEST_CAPACITY);
}

/* Frees a slot, and moves up any later entry whose search would now stop short of it. */
static void close_gap(struct tally *tally, size_t gap)
{
    size_t mask = tally_slot_mask(tally);
    for (size_t at = (gap + 1) & mask; tally->slots[at]; at = (at + 1) & mask) {
        size_t home = tally_home(tally, tally->keys[tally->slots[at] - 1]);
        if (((at - home) & mask) >= ((at - gap) & mask)) {
            tally->slots[gap] = tally->slots[at];
            gap = at;
        }
    }
    tally->slots[gap] = 0;
}

uint32_t tally_subtract(struct tally *tally, uint64_t key, uint32_t count)
{
    uint32_t *slot = tally_slot(tally, key);
    uint32_t index = *slot - 1;
    tally->counts[index] -= count;
    if (tally->counts[index])
        return tally->counts[index];

    close_gap(tally, (size_t)(slot - tally->slots));
    uint32_t last = --tally->size;
    if (index != last) {
        *tally_slot(tally, tally->keys[last]) = index + 1;
        tally->keys[index] = tally->keys[last];
        tally->counts[index] = tally->counts[last];
    }
    if (tally->capacity > 1024 && tally->size < tally->capacity / 8)
        set_capacity(tally, tally->capacity / 2);
    return 0;
}

void tally_clear(struct tally *tally)
{
    /* After a burst, clearing must not go on costing what the burst did. */
    if (tally->capacity > 64 && tally->size < tally->capacity / 16)
        tally_free(tally);
    if (tally->size)
        memset(tally->slots, 0, (tally_slot_mask(tally) + 1) * sizeof *tally->slots);
    tally->size = 0;
}

void tally_free(struct tally *tally)
{
    memory_free(tally->keys);
    memory_free(tally->counts);
    memory_free(tally->slots);
    *tally = (struct tally){};
}
