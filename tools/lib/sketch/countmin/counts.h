/* Lists of counts by client and server, and the sample that decides which are held.
 *
 * A count is held either for certain, or by chance: because its client's hash is under a limit that
 * all servers share. Which of the two it is never depends on that hash, so counts held by chance
 * stand, without bias, for those that were not held. */
#pragma once

#include "base/containers/array.h"
#include "base/hash.h"

struct count {
    uint64_t key;
    uint32_t server; /* perhaps with COUNT_BY_CHANCE */
    uint32_t requests;
};

static_assert(sizeof(struct count) == 16, "cms-segment(5) gives this layout");

constexpr uint32_t COUNT_BY_CHANCE = UINT32_C(1) << 31;

static inline uint32_t count_server(struct count count)
{
    return count.server & ~COUNT_BY_CHANCE;
}

static inline uint64_t count_hash(struct count count)
{
    return hash_quickly(count.key + count.server * UINT64_C(0xC2B2AE3D27D4EB4F));
}

/* A sample's level says how thin it is: each four levels halve it, and the last has nobody in it.
 */
constexpr unsigned SAMPLE_ALL = 0;
constexpr unsigned SAMPLE_NONE = 128;

static inline uint64_t sample_limit(unsigned level)
{
    static const uint64_t quarters[] = {UINT64_C(1) << 32, 3611622603, 3037000500, 2553802834};
    return level < SAMPLE_NONE ? quarters[level % 4] >> level / 4 : 0;
}

static inline double sample_rate(unsigned level)
{
    return (double)sample_limit(level) * 0x1p-32;
}

static inline bool sample_has(uint64_t limit, uint64_t hash)
{
    return hash >> 32 < limit;
}

typedef ARRAY(struct count) count_list;

struct count_span {
    const struct count *items;
    size_t count;
    bool leaving; /* in a snapshot: they are to be taken away */
};

static inline struct count_span counts_span(const count_list *list)
{
    return (struct count_span){list->items, list->count};
}

/* Takes the first counts off a span that has some, as far as they are of one server. */
static inline struct count_span counts_take_run(struct count_span *span)
{
    struct count_span run = {span->items, 1, span->leaving};
    while (run.count < span->count &&
           count_server(run.items[run.count]) == count_server(*run.items))
        run.count++;
    span->items += run.count;
    span->count -= run.count;
    return run;
}

/* Fills `sums` with one count for each client, server and way of being held, in the order in which
 * they first come. A lone span may be of `sums` itself. */
void counts_combine(count_list *sums, const struct count_span *spans, size_t span_count);

static inline void counts_combine_in_place(count_list *list)
{
    counts_combine(list, (struct count_span[]){counts_span(list)}, 1);
}

/* Replaces the contents of `sorted`. Servers are numbered under `server_count`. */
void counts_sort_by_server(count_list *sorted, struct count_span counts, size_t server_count);
