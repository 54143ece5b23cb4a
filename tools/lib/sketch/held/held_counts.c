#include "sketch/held/held_counts.h"

#include <stdckdint.h>

static size_t home_of(const struct held_counts *held, uint64_t key)
{
    return hash_scale(hash_quickly(key), held->slot_count);
}

ALWAYS_INLINE size_t after(const struct held_counts *held, size_t at)
{
    return at + 1 < held->slot_count ? at + 1 : 0;
}

/* The slot that holds the client, or the free one where it belongs. */
ALWAYS_INLINE struct count *slot_of(const struct held_counts *held, uint64_t key)
{
    size_t at = home_of(held, key);
    while (held->slots[at].requests && held->slots[at].key != key)
        at = after(held, at);
    return &held->slots[at];
}

static struct visits *visits_of(const struct held_counts *held, const struct count *slot)
{
    return &held->shared.items[slot->requests - 1];
}

/* A small table is kept emptier, which spares most mispredicted branches. */
static size_t slots_for(const struct held_counts *held, size_t clients)
{
    constexpr size_t SMALL = 1 << 14;
    size_t spare =
        held->is_frugal ? clients / 2 : clients * 4 / 5 + 2 * (clients < SMALL ? clients : SMALL);
    size_t wanted = clients + spare + 32;
    size_t step = (size_t)1 << (63 - held->is_frugal - __builtin_clzll(wanted));
    return (wanted / step + 1) * step;
}

static void resize(struct held_counts *held, size_t slot_count)
{
    struct count *old = held->slots;
    size_t old_count = held->slot_count;
    held->slots = memory_zeroed(slot_count, sizeof *old);
    held->slot_count = slot_count;

    for (size_t i = 0; old && i < old_count; i++)
        if (old[i].requests)
            *slot_of(held, old[i].key) = old[i];
    memory_free(old);
    memory_give_back();
}

/* Moves up any later client whose search would now stop short of it. */
ALWAYS_INLINE void free_slot(struct held_counts *held, struct count *slot)
{
    struct count *slots = held->slots;

    size_t gap = (size_t)(slot - slots);
    for (size_t at = after(held, gap); slots[at].requests; at = after(held, at)) {
        /* Distances that go round the end wrap too, and keep their order. */
        bool moves = at - home_of(held, slots[at].key) >= at - gap;
        slots[gap] = slots[at];
        gap = moves ? at : gap;
    }
    slots[gap].requests = 0;
    held->client_count--;
}

static struct visit visit_in(struct count count)
{
    return count.server & COUNT_BY_CHANCE ? (struct visit){0, count.requests}
                                          : (struct visit){count.requests};
}

static void share(struct held_counts *held, struct count *slot)
{
    if (!held->unused_shared.count) {
        array_add(&held->unused_shared, (uint32_t)held->shared.count);
        array_add(&held->shared, (struct visits){});
    }
    uint32_t number = held->unused_shared.items[--held->unused_shared.count];
    struct visits *visits = &held->shared.items[number];
    visits->key = slot->key;
    visits_set(visits, 0, count_server(*slot), visit_in(*slot), held->servers.count);
    *slot = (struct count){slot->key, HELD_SHARED, number + 1};
}

ALWAYS_INLINE void retotal(struct held_totals *totals, struct visit old, struct visit now)
{
    uint64_t before = (uint64_t)old.certain + old.by_chance;
    uint64_t after = (uint64_t)now.certain + now.by_chance;
    uint64_t certain_before = (uint64_t)old.certain * old.certain;
    uint64_t certain_after = (uint64_t)now.certain * now.certain;
    totals->squares += after * after - before * before;
    totals->certain_squares += certain_after - certain_before;
    totals->requests += (uint32_t)(after - before);
    totals->clients += (uint32_t)((after > 0) - (before > 0));
    if (old.by_chance | now.by_chance) {
        double gone = (double)(before * before - certain_before);
        double come = (double)(after * after - certain_after);
        totals->variance += come * come - gone * gone;
        totals->chance_clients += (uint32_t)((after && !now.certain) - (before && !old.certain));
    }
}

ALWAYS_INLINE bool step_requests(uint32_t *requests, uint32_t step, bool leaving)
{
    return !(leaving ? ckd_sub(requests, *requests, step) : ckd_add(requests, *requests, step));
}

static bool change_shared(struct held_counts *held, const struct cells_kernel *kernel,
                          struct count *slot, struct count count, bool leaving)
{
    if (slot->server != HELD_SHARED)
        share(held, slot);
    struct visits *visits = visits_of(held, slot);
    uint32_t server = count_server(count);
    uint32_t place = visits_find(visits, server);
    struct visit old = visits_at(visits, place);
    struct visit now = old;
    if (!step_requests(count.server & COUNT_BY_CHANCE ? &now.by_chance : &now.certain,
                       count.requests, leaving))
        return false;
    held->matrix_cost += visits_cost(visits);
    if (held->matrix)
        visits_add_scaled(visits, kernel, held->matrix + server * held->stride, count.requests,
                          leaving);
    if (held->overlaps && !old.certain != !now.certain)
        visits_add_presence(visits, held->overlaps + server * held->stride,
                            leaving ? UINT32_MAX : 1);
    retotal(&held->servers.items[server], old, now);
    visits_set(visits, place, server, now, held->servers.count);
    if (!visits->width) {
        memory_free(visits->servers);
        *visits = (struct visits){};
        array_add(&held->unused_shared, slot->requests - 1);
        free_slot(held, slot);
    }
    return true;
}

ALWAYS_INLINE bool change(struct held_counts *held, const struct cells_kernel *kernel,
                          struct count count, bool leaving)
{
    if (UNLIKELY(count_server(count) >= held->servers.count || !count.requests))
        return false;
    struct count *slot = slot_of(held, count.key);
    if (slot->requests && slot->server != count.server)
        return change_shared(held, kernel, slot, count, leaving);
    struct count old = {count.key, count.server, slot->requests};
    struct count now = old;
    if (UNLIKELY(!step_requests(&now.requests, count.requests, leaving)))
        return false;
    retotal(&held->servers.items[count_server(count)], visit_in(old), visit_in(now));
    held->client_count += !old.requests;
    if (now.requests)
        *slot = now;
    else
        free_slot(held, slot);
    return true;
}

/* It goes by a client's first two slots, which usually have it, and has no branch on what is
 * there. */
ALWAYS_INLINE const struct visits *likely_visits(const struct held_counts *held, uint64_t key)
{
    const struct count *slot = &held->slots[home_of(held, key)];
    slot += (slot->key != key) & (slot + 1 < held->slots + held->slot_count);
    bool is_shared = (slot->server == HELD_SHARED) & (slot->requests > 0) & (slot->key == key);
    return &held->shared.items[(slot->requests - 1) & -(uint32_t)is_shared];
}

ALWAYS_INLINE void prefetch_visits(const struct held_counts *held, struct count far,
                                   struct count near)
{
    const struct visits *visits = likely_visits(held, far.key);
    __builtin_prefetch(visits);
    __builtin_prefetch(&visits->is_dense);
    visits = likely_visits(held, near.key);
    const uint32_t *certain = visits_certain(visits);
    __builtin_prefetch(visits->servers);
    __builtin_prefetch(certain);
    __builtin_prefetch(certain + visits->length / 2);
    __builtin_prefetch(certain + (visits->is_dense ? count_server(near) : visits->length));
}

ALWAYS_INLINE bool apply_block(struct held_counts *held, struct count_span block,
                               const struct shape *shape, unsigned level, bool leaving)
{
    constexpr size_t AHEAD = 32;
    const struct cells_kernel *kernel = CPU_CHOOSE(cells_kernel);
    uint64_t limit = sample_limit(level);
    bool many_shared = held->shared.count > held->client_count / 64 + 256;
    for (size_t i = 0; i < AHEAD && i < block.count; i++)
        __builtin_prefetch(&held->slots[home_of(held, block.items[i].key)]);
    for (size_t i = 0; i < block.count; i++) {
        struct count count = block.items[i];
        if (i + AHEAD < block.count)
            __builtin_prefetch(&held->slots[home_of(held, block.items[i + AHEAD].key)]);
        if (many_shared && i + AHEAD < block.count)
            prefetch_visits(held, block.items[i + AHEAD / 2], block.items[i + AHEAD / 4]);
        if (count.server & COUNT_BY_CHANCE && level &&
            !sample_has(limit, hash_word(count.key, shape->hash_seed)))
            continue;
        if (!change(held, kernel, count, leaving))
            return false;
    }
    return true;
}

static bool apply_span(struct held_counts *held, struct count_span span, const struct shape *shape,
                       unsigned level)
{
    constexpr size_t BLOCK = 1024;
    for (size_t done = 0; done < span.count; done += BLOCK) {
        struct count_span block = {span.items + done,
                                   span.count - done < BLOCK ? span.count - done : BLOCK};
        size_t needed = slots_for(held, held->client_count + block.count);
        if (needed > held->slot_count)
            resize(held, needed);
        if (!(span.leaving ? apply_block(held, block, shape, level, true)
                           : apply_block(held, block, shape, level, false)))
            return false;
    }
    return true;
}

/* Two bits for each place: whether a count has come to it, and whether another has. */
struct repeat_filter {
    uint8_t *bytes;
    size_t places;
};

ALWAYS_INLINE size_t place_in(struct repeat_filter filter, uint64_t key)
{
    return hash_scale(hash_quickly(key), filter.places);
}

constexpr size_t FILTER_AHEAD = 48;

/* Returns how many places have several counts. */
static size_t find_repeats(struct repeat_filter filter, struct count_span span)
{
    size_t repeats = 0;
    for (size_t i = 0; i < span.count; i++) {
        if (i + FILTER_AHEAD < span.count)
            __builtin_prefetch(
                &filter.bytes[place_in(filter, span.items[i + FILTER_AHEAD].key) / 4]);
        size_t place = place_in(filter, span.items[i].key);
        unsigned bits = filter.bytes[place / 4] >> place % 4 * 2 & 3;
        repeats += bits == 1;
        filter.bytes[place / 4] |= (uint8_t)(((bits << 1 & 2) | 1) << place % 4 * 2);
    }
    return repeats;
}

static bool apply_repeats(struct held_counts *held, struct repeat_filter filter,
                          struct count_span span, const struct shape *shape, unsigned level)
{
    struct count chosen[1024];
    size_t count = 0;
    for (size_t i = 0; i < span.count; i++) {
        if (i + FILTER_AHEAD < span.count)
            __builtin_prefetch(
                &filter.bytes[place_in(filter, span.items[i + FILTER_AHEAD].key) / 4]);
        struct count each = chosen[count] = span.items[i];
        size_t place = place_in(filter, each.key);
        if (UNLIKELY(count_server(each) >= held->servers.count || !each.requests))
            return false;
        bool is_lone = !(filter.bytes[place / 4] >> place % 4 * 2 & 2);
        bool is_held = !(each.server & COUNT_BY_CHANCE && level) ||
                       sample_has(sample_limit(level), hash_word(each.key, shape->hash_seed));
        each.requests &= -(uint32_t)(is_lone & is_held);
        retotal(&held->servers.items[count_server(each)], (struct visit){}, visit_in(each));
        held->lone_count += is_lone & is_held;
        count += !is_lone;
        if (count == countof(chosen) || i + 1 == span.count) {
            if (!apply_span(held, (struct count_span){chosen, count}, shape, level))
                return false;
            count = 0;
        }
    }
    return true;
}

static bool apply_final(struct held_counts *held, const struct snapshot *snapshot,
                        const struct shape *shape, size_t count)
{
    struct repeat_filter filter = {memory_zeroed(2 * count, 1), 8 * count};
    size_t repeats = 0;
    bool sound = true;
    ARRAY_EACH (span, &snapshot->counts) {
        repeats += find_repeats(filter, *span);
        sound &= !span->leaving;
    }
    resize(held, slots_for(held, repeats + (repeats < count / 16 ? repeats : count / 16)));
    ARRAY_EACH (span, &snapshot->counts)
        sound = sound && apply_repeats(held, filter, *span, shape, snapshot->level);
    memory_free(filter.bytes);
    return sound;
}

static bool apply_counts(struct held_counts *held, const struct snapshot *snapshot,
                         const struct shape *shape)
{
    constexpr size_t MANY_COUNTS = 1 << 18;
    size_t most =
        snapshot->whole && snapshot->counts.count ? snapshot->counts.items->count * 7 / 8 : 0;
    size_t count = 0;
    ARRAY_EACH (span, &snapshot->counts)
        count += span->count;
    /* Sketches are made from the table if the snapshot has none, and if they are all there is, from
     * what is not in it. */
    if (held->is_final && most > MANY_COUNTS && snapshot->level < SAMPLE_NONE &&
        (!shape || snapshot->cells.count))
        return apply_final(held, snapshot, shape, count);
    if (!held->slots || held->slot_count > 8 * slots_for(held, held->client_count + (1 << 10)))
        resize(held, slots_for(held, held->client_count + most));
    ARRAY_EACH (span, &snapshot->counts)
        if (!apply_span(held, *span, shape, snapshot->level))
            return false;
    return true;
}

static void forget_stale_labels(struct held_counts *held)
{
    struct label_index kept = {};
    ARRAY_EACH (visits, &held->shared) {
        struct slice label = label_index_get(&held->labels, visits->key);
        if (label.size)
            label_index_add(&kept, visits->key, label);
    }
    label_index_free(&held->labels);
    held->labels = kept;
}

static bool take_labels(struct held_counts *held, struct slice list)
{
    constexpr size_t SPARE_LABELS = 1024;
    if (!held->keeps_all_labels &&
        held->labels.places.count > 2 * held->shared.count + SPARE_LABELS)
        forget_stale_labels(held);
    for (struct slice label; label_list_take(&list, &label);) {
        if (!client_label_is_valid(label))
            return false;
        uint64_t key = client_key_of_label(label);
        if (held->keeps_all_labels ||
            (held->shared.count && slot_of(held, key)->server == HELD_SHARED))
            label_index_add(&held->labels, key, label);
    }
    return !list.size;
}

bool held_counts_apply(struct held_counts *held, const struct snapshot *snapshot,
                       const struct shape *shape, size_t server_count)
{
    array_extend(&held->servers, server_count);
    if (!apply_counts(held, snapshot, shape))
        return false;
    ARRAY_EACH (list, &snapshot->labels)
        if (held->wants_labels && !take_labels(held, *list))
            return false;
    return true;
}

struct visit held_counts_get(const struct held_counts *held, uint64_t key, uint32_t server)
{
    const struct count *slot = slot_of(held, key);
    if (slot->requests && slot->server == HELD_SHARED)
        return visits_at(visits_of(held, slot), visits_find(visits_of(held, slot), server));
    return count_server(*slot) == server ? visit_in(*slot) : (struct visit){};
}

void held_counts_list(const struct held_counts *held, count_list *counts)
{
    count_list all = {};
    for (const struct count *slot = held->slots; slot < held->slots + held->slot_count; slot++)
        if (slot->requests && slot->server != HELD_SHARED)
            array_add(&all, (struct count){slot->key, count_server(*slot), slot->requests});
    ARRAY_EACH (visits, &held->shared) {
        for (uint32_t place = 0; place < visits->length; place++) {
            struct visit visit = visits_at(visits, place);
            if (visit.certain || visit.by_chance)
                array_add(&all, (struct count){visits->key, visits->servers[place],
                                               visit.certain + visit.by_chance});
        }
    }
    counts_sort_by_server(counts, counts_span(&all), held->servers.count);
    array_free(&all);
}

void held_counts_free(struct held_counts *held)
{
    ARRAY_EACH (visits, &held->shared)
        memory_free(visits->servers);
    array_free(&held->shared);
    array_free(&held->unused_shared);
    array_free(&held->servers);
    label_index_free(&held->labels);
    memory_free(held->slots);
    memory_free(held->matrix);
    memory_free(held->overlaps);
    *held = (struct held_counts){.wants_labels = held->wants_labels,
                                 .keeps_all_labels = held->keeps_all_labels,
                                 .is_frugal = held->is_frugal,
                                 .is_final = held->is_final,
                                 .wants_overlaps = held->wants_overlaps};
}
