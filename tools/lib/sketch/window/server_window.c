#include "sketch/window/server_window.h"

#include <math.h>

struct pane {
    int64_t end;
    uint32_t count;
    bool summed; /* for cells; listed keys are always in the sum */
    uint64_t *keys;
    uint32_t *cells;
};

/* Past this many clients, products of cells are quicker than products of lists. Those cost the
 * square of their length, so a wider sketch raises it less than in proportion. */
static size_t most_listed(const struct server_window_rules *rules)
{
    if (!rules->shape)
        return SIZE_MAX;
    size_t width = rules->shape->width;
    return width / 8 < 256 + width / 32 ? width / 8 : 256 + width / 32;
}

static void *new_cells(const struct server_window_rules *rules, unsigned cell_size)
{
    return memory_aligned(shape_cell_count(rules->shape), cell_size);
}

static bool update_cells(const struct server_window_rules *rules, void *cells, unsigned cell_size,
                         const uint64_t *keys, size_t count, uint32_t step)
{
    heavy_count(rules->heavy, (char *)cells + shape_heavy_start(rules->shape) * cell_size,
                cell_size, keys, count, step);
    return rules->kernel->update(rules->shape, cells, cell_size, keys, count, step);
}

static void widen_sum(struct server_window *history, const struct server_window_rules *rules,
                      unsigned cell_size)
{
    void *cells = new_cells(rules, cell_size);
    rules->kernel->convert(cells, cell_size, history->cells, history->cell_size,
                           shape_cell_count(rules->shape));
    memory_free(history->cells);
    history->cells = cells;
    history->cell_size = cell_size;
}

/* With a step over 1 there is only one key. */
static void raise_sum(struct server_window *history, const struct server_window_rules *rules,
                      const uint64_t *keys, size_t count, uint32_t step)
{
    if (step >= cell_limit(history->cell_size))
        widen_sum(history, rules, cell_size_for(step));
    for (size_t part; count; keys += part, count -= part) {
        part = count < cell_limit(history->cell_size) ? count : cell_limit(history->cell_size);
        if (!update_cells(rules, history->cells, history->cell_size, keys, part, step))
            widen_sum(history, rules, 2 * history->cell_size);
    }
}

static void make_sum_dense(struct server_window *history, const struct server_window_rules *rules)
{
    history->cell_size = 1;
    history->cells = new_cells(rules, history->cell_size);
    const struct count_map *clients = &history->clients;
    for (uint32_t i = 0; i < clients->size; i++)
        raise_sum(history, rules, &clients->keys[i], 1, clients->counts[i]);
    count_map_free(&history->clients);
}

static void add_to_sum(struct server_window *history, const struct server_window_rules *rules,
                       const uint64_t *keys, size_t count)
{
    constexpr int AHEAD = 8;
    size_t most = most_listed(rules);
    size_t done = 0;
    while (!history->cells && done < count) {
        if (done + AHEAD < count)
            count_map_prefetch_slot(&history->clients, keys[done + AHEAD]);
        count_map_add(&history->clients, keys[done++], 1);
        if (history->clients.size > most)
            make_sum_dense(history, rules);
    }
    if (done < count)
        raise_sum(history, rules, keys + done, count - done, 1);
}

/* Leaves the pane's requests out of the sum. */
static void take_from_sum(struct server_window *history, const struct server_window_rules *rules,
                          struct pane *pane)
{
    if (pane->cells) {
        if (pane->summed)
            rules->kernel->add(history->cells, pane->cells, shape_cell_count(rules->shape),
                               STEP_DOWN);
        history->unsummed += pane->summed;
        pane->summed = false;
    } else if (history->cells) {
        update_cells(rules, history->cells, history->cell_size, pane->keys, pane->count, STEP_DOWN);
    } else {
        for (uint32_t i = 0; pane->keys && i < pane->count; i++)
            count_map_subtract(&history->clients, pane->keys[i], 1);
    }
}

static void make_pane_dense(struct server_window *history, const struct server_window_rules *rules,
                            struct pane *pane)
{
    take_from_sum(history, rules, pane);
    if (!history->cells)
        make_sum_dense(history, rules);
    if (history->cell_size < sizeof *pane->cells)
        widen_sum(history, rules, sizeof *pane->cells);
    pane->cells = new_cells(rules, sizeof *pane->cells);
    update_cells(rules, pane->cells, sizeof *pane->cells, pane->keys, pane->count, 1);
    memory_free(pane->keys);
    pane->keys = nullptr;
    history->unsummed++;
}

/* Finds or makes the pane. It is nearly always the newest. */
static struct pane *pane_ending(struct server_window *history, int64_t end)
{
    size_t at = history->pane_end;
    while (at > history->pane_start && history->panes[at - 1].end > end)
        at--;
    if (at > history->pane_start && history->panes[at - 1].end == end)
        return &history->panes[at - 1];

    MEMORY_RESERVE(history->panes, history->pane_capacity, history->pane_end + 1);
    struct pane *pane = &history->panes[at];
    memmove(pane + 1, pane, (history->pane_end++ - at) * sizeof *pane);
    *pane = (struct pane){.end = end};
    history->oldest = history->panes[history->pane_start].end;
    return pane;
}

static void add_to_pane(struct server_window *history, const struct server_window_rules *rules,
                        int64_t end, const uint64_t *keys, uint32_t count)
{
    struct pane *pane = pane_ending(history, end);
    size_t grown = (size_t)pane->count + count;
    if (!pane->cells && rules->shape &&
        grown * sizeof *keys > shape_cell_count(rules->shape) * sizeof *pane->cells)
        make_pane_dense(history, rules, pane);

    if (pane->cells) {
        /* Counting in the pane alone, and adding it to the sum later, halves the work. */
        take_from_sum(history, rules, pane);
        update_cells(rules, pane->cells, sizeof *pane->cells, keys, count, 1);
    } else {
        pane->keys = memory_resize(pane->keys, grown, sizeof *keys);
        memcpy(pane->keys + pane->count, keys, count * sizeof *keys);
        add_to_sum(history, rules, keys, count);
    }
    pane->count += count;
}

static void move_queue_to_panes(struct server_window *history,
                                const struct server_window_rules *rules)
{
    struct queue *queue = &history->queue;
    while (queue->start < queue->end) {
        uint32_t first = queue->start;
        queue_expire(queue, queue->panes[first]);
        add_to_pane(history, rules, queue->panes[first], queue->keys + first, queue->start - first);
    }
    queue_free(queue);
}

void server_window_add(struct server_window *history, const struct server_window_rules *rules,
                       int64_t end, const uint64_t *keys, uint32_t count)
{
    history->total += count;
    if (history->panes || history->total > SNAPSHOT_MOST_UNCOUNTED ||
        history->total > most_listed(rules)) {
        move_queue_to_panes(history, rules);
        add_to_pane(history, rules, end, keys, count);
        return;
    }
    uint32_t capacity = history->queue.capacity;
    queue_add(&history->queue, end, keys, count);
    history->oldest = history->queue.panes[history->queue.start];
    if (history->queue.capacity > capacity && queue_is_repetitive(&history->queue))
        move_queue_to_panes(history, rules);
}

static bool has_only_lists(const struct server_window *history)
{
    for (size_t i = history->pane_start; i < history->pane_end; i++)
        if (history->panes[i].cells)
            return false;
    return true;
}

static void make_sum_sparse(struct server_window *history, const struct server_window_rules *rules)
{
    memory_free(history->cells);
    history->cells = nullptr;
    for (size_t i = history->pane_start; i < history->pane_end; i++)
        add_to_sum(history, rules, history->panes[i].keys, history->panes[i].count);
}

static void expire_panes(struct server_window *history, const struct server_window_rules *rules,
                         int64_t last)
{
    bool everything = history->panes[history->pane_end - 1].end <= last;
    for (; history->pane_start < history->pane_end; history->pane_start++) {
        struct pane *pane = &history->panes[history->pane_start];
        if (pane->end > last)
            break;
        if (!everything)
            take_from_sum(history, rules, pane);
        history->unsummed -= pane->cells != nullptr;
        history->total -= pane->count;
        memory_free(pane->keys);
        memory_free(pane->cells);
    }
    if (everything) {
        count_map_free(&history->clients);
        memory_free(history->cells);
        memory_free(history->panes);
        *history = (struct server_window){};
        return;
    }
    size_t kept = history->pane_end - history->pane_start;
    if (history->pane_start > kept) {
        memmove(history->panes, history->panes + history->pane_start, kept * sizeof(struct pane));
        history->pane_start = 0;
        history->pane_end = kept;
    }
    history->oldest = history->panes[history->pane_start].end;
    if (history->cells && history->total <= most_listed(rules) / 2 && has_only_lists(history))
        make_sum_sparse(history, rules);
}

void server_window_expire(struct server_window *history, const struct server_window_rules *rules,
                          int64_t last)
{
    struct queue *queue = &history->queue;
    if (history->panes) {
        expire_panes(history, rules, last);
        return;
    }
    queue_expire(queue, last);
    history->total = queue->end - queue->start;
    if (history->total)
        history->oldest = queue->panes[queue->start];
    else
        queue_free(queue);
}

/* A dense pane has lost its keys, so a newly heavy client's count there is a point query less the
 * usual load of a cell. What noise could explain is left in the sketch. */
static uint32_t count_in_dense_pane(const struct shape *shape, const struct pane *pane,
                                    uint64_t key, double usual_load)
{
    uint64_t hash = hash_word(key, shape->hash_seed);
    uint32_t least = UINT32_MAX;
    for (unsigned row = 0; row < shape->depth; row++) {
        uint32_t cell = pane->cells[shape_cell(shape, row, hash)];
        least = cell < least ? cell : least;
    }
    double noise = sqrt(usual_load);
    /* The least of a few cells lies about one deviation under their mean. */
    double count = least - fmax(usual_load - noise, 0);
    return count > 4 * noise + 1 ? (uint32_t)count : 0;
}

/* The mean of row 0 without the cells that stand far above it. */
static double usual_load(const struct shape *shape, const struct pane *pane)
{
    double mean = (double)pane->count / shape->width;
    double ceiling = mean + 4 * sqrt(mean) + 1;
    double sum = 0;
    double cells = 0;
    for (uint32_t column = 0; column < shape->width; column++) {
        if (pane->cells[column] <= ceiling) {
            sum += pane->cells[column];
            cells++;
        }
    }
    return sum / cells;
}

void server_window_add_cells(struct server_window *history, const struct server_window_rules *rules,
                             int64_t end, const uint32_t *cells, uint32_t count)
{
    const struct shape *shape = rules->shape;
    move_queue_to_panes(history, rules);
    struct pane *pane = pane_ending(history, end);
    if (!pane->cells)
        make_pane_dense(history, rules, pane);
    take_from_sum(history, rules, pane);
    rules->kernel->add(pane->cells, cells, shape_heavy_start(shape), 1);
    pane->count += count;
    history->total += count;

    const struct pane added = {.count = count, .cells = (uint32_t *)cells};
    double load = usual_load(shape, &added);
    uint32_t heavy_count;
    const struct heavy_client *heavy = heavy_clients(rules->heavy, &heavy_count);
    for (uint32_t i = 0; i < heavy_count; i++)
        pane->cells[shape_heavy_start(shape) + heavy[i].slot] +=
            count_in_dense_pane(shape, &added, heavy[i].key, load);
}

static void recount_dense_pane(const struct shape *shape, struct pane *pane,
                               const struct heavy_changes *changes)
{
    uint32_t *slots = pane->cells + shape_heavy_start(shape);
    for (uint32_t i = 0; i < changes->vacated_count; i++)
        slots[changes->vacated[i]] = 0;
    double load = changes->admitted_count ? usual_load(shape, pane) : 0;
    for (uint32_t i = 0; i < changes->admitted_count; i++)
        slots[changes->admitted[i].slot] =
            count_in_dense_pane(shape, pane, changes->admitted[i].key, load);
}

void server_window_recount(struct server_window *history, const struct server_window_rules *rules,
                           const struct heavy_changes *changes)
{
    if (!history->cells)
        return;
    const struct shape *shape = rules->shape;
    uint32_t counts[SHAPE_MOST_HEAVY];
    memset(counts, 0, shape->heavy_slots * sizeof *counts);
    for (size_t i = history->pane_start; i < history->pane_end; i++) {
        struct pane *pane = &history->panes[i];
        if (pane->cells)
            recount_dense_pane(shape, pane, changes);
        if (changes->admitted_count && pane->keys)
            heavy_count_admitted(rules->heavy, counts, pane->keys, pane->count);
        else if (pane->summed)
            rules->kernel->add(counts, pane->cells + shape_heavy_start(shape), shape->heavy_slots,
                               1);
    }
    size_t start = shape_heavy_start(shape);
    for (uint32_t i = 0; i < changes->vacated_count; i++)
        cells_set(history->cells, history->cell_size, start + changes->vacated[i], 0);
    for (uint32_t i = 0; i < changes->admitted_count; i++) {
        uint32_t slot = changes->admitted[i].slot;
        cells_set(history->cells, history->cell_size, start + slot, counts[slot]);
    }
}

struct server_sketch server_window_sum(struct server_window *history,
                                       const struct server_window_rules *rules)
{
    if (!history->panes)
        return queue_sum(&history->queue);
    for (size_t i = history->pane_end; history->unsummed;) {
        struct pane *pane = &history->panes[--i];
        if (pane->cells && !pane->summed) {
            rules->kernel->add(history->cells, pane->cells, shape_cell_count(rules->shape), 1);
            pane->summed = true;
            history->unsummed--;
        }
    }
    return (struct server_sketch){
        .total = history->total,
        .cells = history->cells,
        .cell_size = history->cell_size,
        .listed = history->clients.size,
        .keys = history->clients.keys,
        .counts = history->clients.counts,
    };
}
