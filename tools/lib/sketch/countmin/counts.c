#include "sketch/countmin/counts.h"

#include "base/cpu.h"

constexpr size_t AHEAD = 16;

/* It indexes the list itself, in a quarter of the room of a key_map. A slot has 1 + a place in its
 * low bits, and bits of the hash above them, which spare nearly every look at the wrong count. */
struct index {
    uint32_t *slots;
    size_t capacity;
    uint32_t place_mask;
};

ALWAYS_INLINE size_t add_count(struct index index, struct count *sums, size_t size,
                               struct count count)
{
    uint64_t hash = count_hash(count);
    uint32_t tag = (uint32_t)hash & ~index.place_mask;
    size_t at = hash_scale(hash, index.capacity);
    for (uint32_t slot; UNLIKELY(slot = index.slots[at]);
         at = at + 1 < index.capacity ? at + 1 : 0) {
        struct count *sum = &sums[(slot & index.place_mask) - 1];
        if ((slot & ~index.place_mask) == tag && sum->key == count.key &&
            sum->server == count.server) {
            sum->requests += count.requests;
            return size;
        }
    }
    sums[size] = count;
    index.slots[at] = tag | (uint32_t)(size + 1);
    return size + 1;
}

void counts_combine(count_list *sums, const struct count_span *spans, size_t span_count)
{
    /* A sparse index has fewer collisions, as long as it stays in the cache. */
    constexpr size_t SMALL = 1 << 14;
    size_t most = 0;
    for (size_t i = 0; i < span_count; i++)
        most += spans[i].count;
    if (most > INT32_MAX)
        memory_charge(SIZE_MAX);
    array_reserve(sums, most);
    struct index index = {.capacity = (most < SMALL ? 8 : 2) * most + 1,
                          .place_mask = UINT32_MAX >> __builtin_clz((uint32_t)most | 1)};
    index.slots = memory_zeroed(index.capacity, sizeof *index.slots);
    size_t size = 0;
    for (const struct count_span *span = spans; span < spans + span_count; span++) {
        for (size_t i = 0; i < span->count; i++) {
            if (most >= SMALL && i + AHEAD < span->count)
                __builtin_prefetch(
                    &index.slots[hash_scale(count_hash(span->items[i + AHEAD]), index.capacity)]);
            size = add_count(index, sums->items, size, span->items[i]);
        }
    }
    sums->count = size;
    memory_free(index.slots);
}

void counts_sort_by_server(count_list *sorted, struct count_span counts, size_t server_count)
{
    size_t *places = memory_zeroed(server_count + 1, sizeof *places);
    for (size_t i = 0; i < counts.count; i++)
        places[count_server(counts.items[i]) + 1]++;
    for (size_t server = 1; server < server_count; server++)
        places[server] += places[server - 1];
    array_resize(sorted, counts.count);
    struct count *items = sorted->items;
    for (size_t i = 0; i < counts.count; i++)
        items[places[count_server(counts.items[i])]++] = counts.items[i];
    memory_free(places);
}
