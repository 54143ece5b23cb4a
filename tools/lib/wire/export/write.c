#include "wire/export/write.h"

#include "base/containers/keyed_sort.h"
#include "base/rows/label_list.h"

static void add_cells(struct buffer *out, const struct shape *shape, const struct cells *cells)
{
    for (unsigned row = 0; row < shape->depth; row++) {
        const void *data = cells_from(cells->data, cells->size, shape_row_start(shape, row));
        for (uint32_t column = 0; column < shape->width;) {
            uint32_t start = column;
            while (column < shape->width && !cells_get(data, cells->size, column))
                column++;
            /* Odd numbers are runs of zeros. */
            frame_add_number(out, column > start ? 2ULL * (column - start) - 1
                                                 : 2ULL * cells_get(data, cells->size, column++));
        }
    }
}

static void add_clients(struct buffer *out, struct count_span counts)
{
    static ARRAY(struct keyed) clients;
    clients.count = 0;
    ARRAY_EACH (count, &counts)
        array_add(&clients, (struct keyed){count->key, 2ULL * count->requests +
                                                           (count->server >= COUNT_BY_CHANCE)});
    keyed_sort(clients.items, clients.count);
    frame_add_number(out, clients.count);
    for (size_t i = 0; i < clients.count; i++) {
        frame_add_number(out, clients.items[i].key - (i ? clients.items[i - 1].key : 0));
        frame_add_number(out, clients.items[i].value);
    }
}

static void add_servers(struct buffer *out, const struct window *window, const struct pane *pane)
{
    count_list all = {};
    count_list sorted = {};
    if (pane->unheld.count)
        counts_combine(
            &all, (struct count_span[]){counts_span(&pane->held), counts_span(&pane->unheld)}, 2);
    counts_sort_by_server(&sorted, counts_span(all.count ? &all : &pane->held),
                          window->servers.count);
    struct count_span rest = counts_span(&sorted);
    for (size_t next_cells = 0; rest.count || next_cells < pane->cells.count;) {
        uint32_t with_cells =
            next_cells < pane->cells.count ? pane->cells.items[next_cells].server : UINT32_MAX;
        uint32_t with_counts = rest.count ? count_server(*rest.items) : UINT32_MAX;
        uint32_t server = with_cells < with_counts ? with_cells : with_counts;
        frame_add_text(out, names_get(&window->servers, server));
        frame_add_number(out, server == with_cells);
        if (server == with_cells)
            add_cells(out, window->context.shape, &pane->cells.items[next_cells++].cells);
        add_clients(out, server == with_counts ? counts_take_run(&rest) : (struct count_span){});
    }
    array_free(&all);
    array_free(&sorted);
}

static void add_pane(struct buffer *out, const struct window *window, const struct pane *pane)
{
    frame_add_number(out, pane->level);
    frame_add_number(out, pane->omitted.requests);
    frame_add_number(out, pane->omitted.servers);
    frame_add_number(out, pane->omitted.largest);
    frame_add_number(out, label_list_count(buffer_slice(&pane->labels)));
    for (struct slice rest = buffer_slice(&pane->labels), label; label_list_take(&rest, &label);)
        frame_add_text(out, label);
    add_servers(out, window, pane);
}

static void add_frame(struct buffer *out, struct export_writer *writer, const struct window *window,
                      const struct slide *slide, const struct pane *pane, unsigned flags)
{
    size_t frame = frame_open(out);
    frame_add_number(out, flags | EXPORT_SAMPLED | (writer->mark.first_row ? EXPORT_MARKED : 0));
    frame_add_number(out, (uint64_t)(slide->time + EXPORT_TIME_BIAS));
    frame_add_number(out, (uint64_t)(slide->time - pane->end));
    frame_add_number(out, slide->late - writer->late_sent);
    frame_add_number(out, (uint64_t)slide->lateness);
    frame_add_text(out, source_missing(writer->source));
    if (writer->mark.first_row) {
        frame_add_number(out, writer->mark.first_row);
        frame_add_number(out, (uint64_t)(writer->mark.latest + EXPORT_TIME_BIAS));
    }
    writer->late_sent = slide->late;
    add_pane(out, window, pane);
    frame_close(out, frame);
}

/* Only late rows make more than one pane. */
void export_write_slide(struct buffer *out, struct export_writer *writer,
                        const struct window *window, const struct slide *slide)
{
    struct pane_span recent = window_recent_panes(window);
    const struct pane *last = nullptr;
    ARRAY_EACH (pane, &recent) {
        if (!pane->is_open || pane->restored)
            continue;
        if (last)
            add_frame(out, writer, window, slide, last, 0);
        last = pane;
    }
    if (!last && writer->is_state)
        return;
    bool ends = slide->place == SLIDE_FINAL && !writer->is_state;
    add_frame(out, writer, window, slide, last ? last : &(struct pane){slide->time},
              ends ? EXPORT_CLOSES | EXPORT_FINAL : EXPORT_CLOSES);
}
