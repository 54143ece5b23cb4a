/* Exact counts by 64-bit key. Entries lie packed in two arrays, so they can be read or copied
 * without a scan of the hash table. A zeroed tally is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct tally {
    uint64_t *keys;
    uint32_t *counts;
    uint32_t *slots; /* an entry's index plus 1, or 0 */
    uint32_t size, capacity;
    unsigned shift;
};

constexpr int TALLY_SLOTS_PER_ENTRY = 4;

/* An empty tally for up to `most` entries, in arrays that are the caller's. `slots` needs room for
 * 2 * most * TALLY_SLOTS_PER_ENTRY. It must not be freed, cleared or subtracted from. */
struct tally tally_in(uint64_t *keys, uint32_t *counts, uint32_t *slots, uint32_t most);

/* Makes room for more entries. */
void tally_enlarge(struct tally *tally);

/* Its high bits depend on all of the key's. */
static inline uint64_t tally_mix(uint64_t key)
{
    key *= UINT64_C(0x9E3779B97F4A7C15);
    return (key ^ key >> 32) * UINT64_C(0xD6E8FEB86659FD93);
}

static inline size_t tally_home(const struct tally *tally, uint64_t key)
{
    return tally_mix(key) >> tally->shift;
}

static inline size_t tally_slot_mask(const struct tally *tally)
{
    return (size_t)tally->capacity * TALLY_SLOTS_PER_ENTRY - 1;
}

/* The slot that holds the key, or the free one where it belongs. */
static inline uint32_t *tally_slot(const struct tally *tally, uint64_t key)
{
    size_t at = tally_home(tally, key);
    while (tally->slots[at] && tally->keys[tally->slots[at] - 1] != key)
        at = (at + 1) & tally_slot_mask(tally);
    return &tally->slots[at];
}

/* Asks for the key's slot to be brought into the cache. */
static inline void tally_prefetch_slot(const struct tally *tally, uint64_t key)
{
    if (tally->size)
        __builtin_prefetch(&tally->slots[tally_home(tally, key)]);
}

/* Adds to the key's count and returns its index, which holds until an entry is removed. */
static inline uint32_t tally_add(struct tally *tally, uint64_t key, uint32_t count)
{
    if (tally->size == tally->capacity)
        tally_enlarge(tally);
    uint32_t *slot = tally_slot(tally, key);
    if (!*slot) {
        tally->keys[tally->size] = key;
        tally->counts[tally->size] = 0;
        *slot = ++tally->size;
    }
    tally->counts[*slot - 1] += count;
    return *slot - 1;
}

/* The key's count, or 0. */
static inline uint32_t tally_count(const struct tally *tally, uint64_t key)
{
    uint32_t slot = tally->size ? *tally_slot(tally, key) : 0;
    return slot ? tally->counts[slot - 1] : 0;
}

/* Takes back what was added, and removes an entry that reaches 0. Returns what is left. */
uint32_t tally_subtract(struct tally *tally, uint64_t key, uint32_t count);

/* Removes every entry and keeps the memory. */
void tally_clear(struct tally *tally);

void tally_free(struct tally *tally);
