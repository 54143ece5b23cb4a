#include "sketch/window/snapshot_maker.h"

static struct snapshot *begin(struct snapshot_maker *maker, const struct window *window, bool whole)
{
    struct snapshot *snapshot = &maker->snapshot;
    if (maker->owns_cells)
        snapshot_maker_free(maker);
    snapshot_clear(snapshot);
    maker->names.size = 0;
    for (uint32_t i = whole ? 0 : window->servers_named; i < window->servers.count; i++)
        labels_add(&maker->names, names_get(&window->servers, i));
    maker->owns_cells = snapshot->whole = whole;
    snapshot->names = buffer_slice(&maker->names);
    snapshot->imported = window->imported;
    snapshot->level = window->level;
    snapshot->omitted = window->omitted;
    return snapshot;
}

static void add_counts(struct snapshot *snapshot, const count_list *counts, bool leaving)
{
    if (counts->count)
        array_add(&snapshot->counts, (struct count_span){counts->items, counts->count, leaving});
}

static void add_pane(struct snapshot *snapshot, const struct pane *pane, bool leaving)
{
    add_counts(snapshot, &pane->held, leaving);
    add_counts(snapshot, &pane->unheld, leaving);
    ARRAY_EACH (each, &pane->cells)
        array_add(&snapshot->cells, (struct server_cells){each->server, leaving, each->cells});
    if (!leaving && pane->labels.size)
        array_add(&snapshot->labels, buffer_slice(&pane->labels));
}

const struct snapshot *snapshot_of_changes(struct snapshot_maker *maker,
                                           const struct window *window)
{
    constexpr size_t FEW_COUNTS = 4096;
    size_t leaving = 0;
    ARRAY_EACH (pane, &window->leaving)
        leaving += pane->held.count;
    if (!window->was_read || leaving > FEW_COUNTS + window->held / 2)
        return nullptr;
    struct snapshot *snapshot = begin(maker, window, false);
    struct pane_span recent = window_recent_panes(window);
    ARRAY_EACH (pane, &window->leaving)
        add_pane(snapshot, pane, true);
    ARRAY_EACH (pane, &recent)
        if (pane->is_open)
            add_pane(snapshot, pane, false);
    return snapshot;
}

/* Combining the panes makes the snapshot smaller, but for many counts it is slow. */
static void add_held(struct snapshot_maker *maker, const struct window *window)
{
    constexpr uint64_t FEW_COUNTS = 1 << 18;
    struct snapshot *snapshot = &maker->snapshot;
    struct pane_span panes = window_panes(window);
    ARRAY_EACH (pane, &panes)
        add_counts(snapshot, &pane->held, false);
    if (snapshot->counts.count < 2 ||
        (window->held > FEW_COUNTS && window->held - window->held / 16 <= window->settings.hold))
        return;
    counts_combine(&maker->held, snapshot->counts.items, snapshot->counts.count);
    snapshot->counts.count = 0;
    add_counts(snapshot, &maker->held, false);
}

/* Adds the counts to the sketches that have cells. Those of other servers go to `rest`, if given.
 */
static void add_to_sketches(struct cells *sketches, const struct shape *shape,
                            struct count_span counts, count_list *rest)
{
    while (counts.count) {
        struct count_span run = counts_take_run(&counts);
        struct cells *cells = &sketches[count_server(*run.items)];
        if (cells->data)
            cells_count(cells, shape, run);
        for (size_t i = 0; !cells->data && rest && i < run.count; i++)
            array_add(rest, run.items[i]);
    }
}

/* A server gets cells if it has some in a pane, or if they are smaller than its counts. */
static void add_sketches(struct snapshot_maker *maker, const struct window *window)
{
    const struct shape *shape = window->context.shape;
    struct pane_span panes = window_panes(window);
    size_t *sizes = memory_zeroed(window->servers.count, sizeof *sizes);
    struct cells *sketches = memory_zeroed(window->servers.count, sizeof *sketches);
    ARRAY_EACH (span, &maker->snapshot.counts)
        ARRAY_EACH (count, span)
            sizes[count_server(*count)] += sizeof *count;
    ARRAY_EACH (pane, &panes) {
        ARRAY_EACH (count, &pane->unheld)
            sizes[count_server(*count)] += sizeof *count;
        ARRAY_EACH (each, &pane->cells)
            cells_add(&sketches[each->server], shape, &each->cells, 1);
    }
    for (uint32_t i = 0; i < window->servers.count; i++)
        if (!sketches[i].data && sizes[i] >= shape_cell_count(shape))
            cells_resize(&sketches[i], shape, 1);
    ARRAY_EACH (span, &maker->snapshot.counts)
        add_to_sketches(sketches, shape, *span, nullptr);
    ARRAY_EACH (pane, &panes)
        add_to_sketches(sketches, shape, counts_span(&pane->unheld), &maker->unheld);
    add_counts(&maker->snapshot, &maker->unheld, false);
    for (uint32_t i = 0; i < window->servers.count; i++) {
        if (sketches[i].data) {
            cells_shrink(&sketches[i], shape);
            array_add(&maker->snapshot.cells, (struct server_cells){i, false, sketches[i]});
        }
    }
    memory_free(sketches);
    memory_free(sizes);
}

/* Where labels would crowd the segment, the clients with the fewest requests go without. One that
 * has a single request is in no pair, and will bring its label again if it comes back. */
static void add_labels(struct snapshot_maker *maker, const struct window *window)
{
    struct pane_span panes = window_panes(window);
    uint64_t hold = window->settings.hold;
    uint64_t room = hold == HOLD_ALL ? hold : 4 * (hold > HOLD_USUAL ? hold : HOLD_USUAL);
    size_t size = 0;
    ARRAY_EACH (pane, &panes) {
        size += pane->labels.size;
        if (pane->labels.size)
            array_add(&maker->snapshot.labels, buffer_slice(&pane->labels));
    }
    for (uint64_t least = 2; size > room; least *= 2) {
        struct key_map sums = {};
        key_map_reserve(&sums, window->held / 2 + 1);
        ARRAY_EACH (span, &maker->snapshot.counts)
            pane_sum_labelled(&sums, *span);
        maker->labels.size = maker->snapshot.labels.count = 0;
        ARRAY_EACH (pane, &panes)
            pane_keep_labels(&maker->labels, buffer_slice(&pane->labels), &sums, least);
        key_map_free(&sums);
        array_add(&maker->snapshot.labels, buffer_slice(&maker->labels));
        size = maker->labels.size;
    }
}

const struct snapshot *snapshot_of_whole(struct snapshot_maker *maker, const struct window *window)
{
    struct snapshot *snapshot = begin(maker, window, true);
    add_held(maker, window);
    if (window->context.shape)
        add_sketches(maker, window);
    add_labels(maker, window);
    return snapshot;
}

void snapshot_maker_free(struct snapshot_maker *maker)
{
    for (size_t i = 0; maker->owns_cells && i < maker->snapshot.cells.count; i++)
        cells_free(&maker->snapshot.cells.items[i].cells);
    snapshot_free(&maker->snapshot);
    buffer_free(&maker->names);
    buffer_free(&maker->labels);
    array_free(&maker->held);
    array_free(&maker->unheld);
    *maker = (struct snapshot_maker){};
}
