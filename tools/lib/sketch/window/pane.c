#include "sketch/window/pane.h"

#include "base/rows/label_list.h"
#include <pthread.h>

constexpr size_t BLOCK = 256;

size_t pane_combine(struct pane *pane)
{
    size_t before = pane->held.count;
    if (before > 1)
        counts_combine_in_place(&pane->held);
    pane->held_when_combined = pane->held.count;
    return before - pane->held.count;
}

/* Moves those that stay held down to `kept`, and returns their end. A count whose client is not
 * heavy is held only by chance. No branch depends on a count's fate. */
ALWAYS_INLINE size_t sift_block(struct pane *pane, const struct pane_context *context, size_t kept,
                                struct count_span block, bool fresh)
{
    const struct client_load load = context->load;
    constexpr size_t AHEAD = 12;
    uint64_t hashes[BLOCK + AHEAD] = {};
    uint64_t seed = context->shape->hash_seed;
    for (size_t i = 0; i < block.count; i++)
        hashes[i] = hash_word(block.items[i].key, seed);
    uint64_t limit = sample_limit(pane->level);
    uint32_t bar = pane->bar;
    array_reserve(&pane->unheld, pane->unheld.count + block.count);
    struct count *held = pane->held.items + kept;
    struct count *unheld = pane->unheld.items + pane->unheld.count;
    for (size_t i = 0; i < block.count; i++) {
        __builtin_prefetch(client_load_line(&load, hashes[i + AHEAD]));
        struct count count = block.items[i];
        if (!(count.server & COUNT_BY_CHANCE)) {
            uint32_t weight =
                load.counters ? client_load_add(&load, hashes[i], fresh ? count.requests : 0) : 0;
            count.server |= (uint32_t)(weight < bar) << 31;
        }
        bool stays = !(count.server & COUNT_BY_CHANCE) | sample_has(limit, hashes[i]);
        *held = *unheld = count;
        held += stays;
        unheld += !stays;
    }
    pane->unheld.count = (size_t)(unheld - pane->unheld.items);
    return (size_t)(held - pane->held.items);
}

void pane_sift(struct pane *pane, struct pane_context *context, size_t first, bool fresh)
{
    size_t kept = first;
    for (; first < pane->held.count; first += BLOCK) {
        size_t left = pane->held.count - first;
        struct count_span block = {pane->held.items + first, left < BLOCK ? left : BLOCK};
        kept = fresh ? sift_block(pane, context, kept, block, true)
                     : sift_block(pane, context, kept, block, false);
        if (!fresh)
            pane_settle(pane, context, false);
    }
    pane->held.count = kept;
}

/* Where the server's cells are, or belong. */
static size_t place_of(const struct pane *pane, uint32_t server)
{
    size_t low = 0;
    for (size_t high = pane->cells.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (pane->cells.items[middle].server < server)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_cells(const struct pane *pane, uint32_t server)
{
    size_t at = place_of(pane, server);
    return at < pane->cells.count && pane->cells.items[at].server == server;
}

struct settling {
    struct pane part; /* only its cells and its unheld counts */
    const struct shape *shape;
    size_t server_count;
    count_list sorted;
    pthread_t thread;
    bool is_running, has_thread;
};

/* Gives the pane its cells back, and the counts that did not go into them. */
static void finish_settling(struct pane *pane)
{
    struct settling *job = pane->settling;
    if (!job || !job->is_running)
        return;
    if (job->has_thread)
        pthread_join(job->thread, nullptr);
    job->is_running = false;
    pane->cells = job->part.cells;
    pane->unheld_when_settled = job->part.unheld.count;
    ARRAY_EACH (count, &job->part.unheld)
        array_add(&pane->unheld, *count);
}

static void end_settling(struct pane *pane)
{
    finish_settling(pane);
    if (pane->settling) {
        array_free(&pane->settling->part.unheld);
        array_free(&pane->settling->sorted);
    }
    memory_free(pane->settling);
    pane->settling = nullptr;
}

struct cells *pane_cells(struct pane *pane, uint32_t server)
{
    finish_settling(pane);
    size_t at = place_of(pane, server);
    if (!has_cells(pane, server))
        array_insert(&pane->cells, at, (struct server_cells){server});
    return &pane->cells.items[at].cells;
}

/* Updating one sketch with many counts at once is several times quicker than visiting a different
 * sketch for each. */
static void *settle(void *context)
{
    struct settling *job = context;
    struct pane *part = &job->part;
    counts_sort_by_server(&job->sorted, counts_span(&part->unheld), job->server_count);
    part->unheld.count = 0;
    for (struct count_span rest = counts_span(&job->sorted); rest.count;) {
        struct count_span run = counts_take_run(&rest);
        size_t size = run.count * sizeof *run.items;
        if (size >= shape_cell_count(job->shape) || has_cells(part, count_server(*run.items))) {
            cells_count(pane_cells(part, count_server(*run.items)), job->shape, run);
        } else {
            memcpy(part->unheld.items + part->unheld.count, run.items, size);
            part->unheld.count += run.count;
        }
    }
    return nullptr;
}

void pane_settle(struct pane *pane, struct pane_context *context, bool now)
{
    constexpr size_t WORTH_SORTING = 1 << 16;
    constexpr size_t WORTH_A_VISIT = 400;
    if (!now && pane->unheld.count <
                    pane->unheld_when_settled + WORTH_SORTING + WORTH_A_VISIT * pane->cells.count)
        return;
    finish_settling(pane);
    if (pane->unheld.count > pane->unheld_when_settled) {
        struct settling *job = pane->settling =
            pane->settling ? pane->settling : memory_zeroed(1, sizeof *job);
        count_list spare = {job->part.unheld.items, 0, job->part.unheld.capacity};
        *job = (struct settling){{.unheld = pane->unheld, .cells = pane->cells},
                                 context->shape,
                                 context->server_count,
                                 job->sorted,
                                 .is_running = true};
        pane->unheld = spare;
        job->has_thread = !now && pthread_create(&job->thread, nullptr, settle, job) == 0;
        if (!job->has_thread)
            settle(job);
    }
    if (now)
        end_settling(pane);
}

void pane_sum_labelled(struct key_map *sums, struct count_span counts)
{
    constexpr size_t AHEAD = 16;
    for (size_t i = 0; i < counts.count; i++) {
        if (i + AHEAD < counts.count)
            key_map_prefetch(sums, counts.items[i + AHEAD].key);
        if (client_key_is_ipv4(counts.items[i].key))
            continue;
        uint64_t *sum = key_map_at(sums, counts.items[i].key);
        *sum += !*sum + (uint64_t)counts.items[i].requests;
    }
}

void pane_keep_labels(struct buffer *kept, struct slice labels, struct key_map *sums,
                      uint64_t least)
{
    for (size_t count = BLOCK; sums->count && count == BLOCK;) {
        struct slice block[BLOCK];
        uint64_t keys[BLOCK];
        for (count = 0; count < BLOCK && label_list_take(&labels, &block[count]); count++) {
            keys[count] = client_key_of_label(block[count]);
            key_map_prefetch(sums, keys[count]);
        }
        for (size_t i = 0; i < count; i++) {
            uint64_t *sum = &key_map_find(sums, keys[i])->value;
            if (*sum > least) {
                *sum = 1;
                labels_add(kept, block[i]);
            }
        }
    }
}

void pane_tidy_labels(struct pane *pane)
{
    if (pane->is_last || 2 * label_list_count(buffer_slice(&pane->labels)) <= 3 * pane->held.count)
        return;
    struct key_map sums = {};
    struct buffer kept = {};
    key_map_reserve(&sums, pane->held.count);
    pane_sum_labelled(&sums, counts_span(&pane->held));
    pane_keep_labels(&kept, buffer_slice(&pane->labels), &sums, 1);
    key_map_free(&sums);
    buffer_free(&pane->labels);
    pane->labels = kept;
}

void pane_seal(struct pane *pane, struct pane_context *context)
{
    pane_settle(pane, context, true);
    ARRAY_EACH (each, &pane->cells)
        cells_shrink(&each->cells, context->shape);
    if (context->shape && pane->is_open && pane->held.count >= context->server_count) {
        count_list sorted = {};
        counts_sort_by_server(&sorted, counts_span(&pane->held), context->server_count);
        array_free(&pane->held);
        pane->held = sorted;
    }
    array_shrink(&pane->held);
    array_shrink(&pane->unheld);
    pane_tidy_labels(pane);
}

static void renumber_counts(count_list *counts, const uint32_t *numbers)
{
    size_t kept = 0;
    ARRAY_EACH (count, counts) {
        uint32_t number = numbers[count_server(*count)];
        counts->items[kept] =
            (struct count){count->key, number | (count->server & COUNT_BY_CHANCE), count->requests};
        kept += number != NAMES_ABSENT;
    }
    counts->count = kept;
}

void pane_renumber(struct pane *pane, const uint32_t *numbers)
{
    end_settling(pane);
    renumber_counts(&pane->held, numbers);
    renumber_counts(&pane->unheld, numbers);
    pane->unheld_when_settled = 0;
    size_t kept = 0;
    ARRAY_EACH (each, &pane->cells) {
        each->server = numbers[each->server];
        if (each->server == NAMES_ABSENT)
            cells_free(&each->cells);
        else
            pane->cells.items[kept++] = *each;
    }
    pane->cells.count = kept;
    pane_tidy_labels(pane);
}

void pane_free(struct pane *pane)
{
    end_settling(pane);
    ARRAY_EACH (each, &pane->cells)
        cells_free(&each->cells);
    array_free(&pane->cells);
    array_free(&pane->held);
    array_free(&pane->unheld);
    buffer_free(&pane->labels);
}
