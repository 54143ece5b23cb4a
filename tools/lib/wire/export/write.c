#include "wire/export/write.h"

#include "base/containers/keyed_sort.h"
#include "base/io/output.h"
#include "sketch/countmin/cells.h"
#include "sketch/window/queue.h"
#include "sketch/window/row_buffers.h"

#include <unistd.h>

/* Each pane with new rows is a window of its own. Only late rows make more than one. */
struct open_pane {
    int64_t end;
    struct row_buffers buffers;
};

static bool add_rows(struct exporter *exporter, const struct row_run *rows)
{
    int64_t pane = rows->pane;
    size_t at = 0;
    while (at < exporter->pane_count && exporter->panes[at].end != pane)
        at++;
    if (at == exporter->pane_count) {
        MEMORY_RESERVE(exporter->panes, exporter->pane_capacity, at + 1);
        exporter->panes[exporter->pane_count++] = (struct open_pane){
            pane,
            {window_create(&exporter->shape, exporter->shape.heavy_slots, exporter->most_servers)}};
    }
    return row_buffers_add(&exporter->panes[at].buffers, rows->batch, rows->first, rows->end, pane);
}

/* Moves the heavy clients from a copy of the cells to `clients`, so that they keep their names and
 * counts wherever the export goes. Returns how many there are. */
static size_t lift_heavy(struct exporter *exporter, const struct snapshot *snapshot,
                         const struct server_sketch *server, struct keyed *clients)
{
    const struct shape *shape = snapshot->shape;
    uint32_t *cells = exporter->rest;
    CPU_CHOOSE(cells_kernel)
        ->convert(cells, sizeof *cells, server->cells, server->cell_size, shape_cell_count(shape));
    size_t count = 0;
    for (const struct heavy_client *heavy = snapshot->heavy;
         heavy < snapshot->heavy + snapshot->heavy_count; heavy++) {
        uint64_t hash = hash_word(heavy->key, shape->hash_seed);
        uint32_t requests = cells[shape_heavy_start(shape) + heavy->slot];
        for (unsigned row = 0; row < shape->depth; row++)
            if (cells[shape_cell(shape, row, hash)] < requests)
                requests = cells[shape_cell(shape, row, hash)];
        for (unsigned row = 0; row < shape->depth; row++)
            cells[shape_cell(shape, row, hash)] -= requests;
        if (requests)
            clients[count++] = (struct keyed){heavy->key, requests};
    }
    return count;
}

static void add_cells(struct buffer *out, const struct shape *shape, const uint32_t *cells)
{
    for (unsigned row = 0; row < shape->depth; row++, cells += shape->stride) {
        for (uint32_t column = 0; column < shape->width;) {
            uint32_t start = column;
            while (column < shape->width && !cells[column])
                column++;
            /* Odd numbers are runs of zeros. */
            frame_add_number(out,
                             column > start ? 2ULL * (column - start) - 1 : 2ULL * cells[column++]);
        }
    }
}

static void add_server(struct exporter *exporter, const struct snapshot *snapshot,
                       const struct server_sketch *server)
{
    struct buffer *out = &exporter->frame;
    size_t count = server->listed;
    struct keyed *clients =
        memory_resize(nullptr, server->cells ? snapshot->heavy_count : count, sizeof *clients);
    for (size_t i = 0; i < count; i++)
        clients[i] = (struct keyed){server->keys[i], server->counts[i]};
    if (server->cells)
        count = lift_heavy(exporter, snapshot, server, clients);
    keyed_sort(clients, count);

    frame_add_text(out, server->name);
    frame_add_number(out, server->cells != nullptr);
    if (server->cells)
        add_cells(out, snapshot->shape, exporter->rest);
    frame_add_number(out, count);
    for (size_t i = 0; i < count; i++) {
        frame_add_number(out, clients[i].key - (i ? clients[i - 1].key : 0));
        frame_add_number(out, clients[i].value);
    }
    memory_free(clients);
}

static void add_snapshot(struct exporter *exporter, const struct snapshot *snapshot)
{
    size_t labels = 0;
    for (uint32_t i = 0; i < snapshot->heavy_count; i++)
        labels += snapshot->heavy[i].label.size > 0;
    frame_add_number(&exporter->frame, labels);
    for (uint32_t i = 0; i < snapshot->heavy_count; i++)
        if (snapshot->heavy[i].label.size)
            frame_add_text(&exporter->frame, snapshot->heavy[i].label);
    for (uint32_t i = 0; i < snapshot->server_count; i++) {
        uint64_t keys[SNAPSHOT_MOST_UNCOUNTED];
        uint32_t counts[SNAPSHOT_MOST_UNCOUNTED];
        struct server_sketch server = queue_count_clients(snapshot->servers[i], keys, counts);
        add_server(exporter, snapshot, &server);
    }
}

static bool send_pane(struct exporter *exporter, const struct slide *slide, struct open_pane *pane,
                      bool last)
{
    struct buffer *out = &exporter->frame;
    int64_t end = pane ? pane->end : slide->time;
    out->size = 0;
    size_t frame = frame_open(out);
    frame_add_number(out, !last             ? 0
                          : exporter->final ? EXPORT_CLOSES | EXPORT_FINAL
                                            : EXPORT_CLOSES);
    frame_add_number(out, (uint64_t)(slide->time + EXPORT_TIME_BIAS));
    frame_add_number(out, (uint64_t)(slide->time - end));
    frame_add_number(out, slide->late - exporter->late_sent);
    frame_add_number(out, (uint64_t)slide->lateness);
    frame_add_text(out, source_missing(exporter->source));
    exporter->late_sent = slide->late;
    if (pane && !row_buffers_expire(&pane->buffers, INT64_MIN))
        return false;
    if (pane)
        window_review(pane->buffers.window, true);
    add_snapshot(exporter, pane ? window_snapshot(pane->buffers.window) : &(struct snapshot){});
    frame_close(out, frame);
    return exporter->deliver(exporter->context, buffer_slice(out), end);
}

static bool send_slide(struct exporter *exporter, const struct slide *slide)
{
    bool sent = exporter->pane_count || send_pane(exporter, slide, nullptr, true);
    for (size_t i = 0; i < exporter->pane_count; i++) {
        sent =
            sent && send_pane(exporter, slide, &exporter->panes[i], i + 1 == exporter->pane_count);
        window_destroy(exporter->panes[i].buffers.window);
        row_buffers_free(&exporter->panes[i].buffers);
    }
    exporter->pane_count = 0;
    return sent;
}

void exporter_start(struct exporter *exporter, const struct sketcher_settings *settings,
                    const struct shape *shape, const struct source *source)
{
    exporter->shape =
        shape_for(shape->epsilon, shape->delta, shape->seed, (uint32_t)settings->heavy_clients);
    exporter->most_servers = settings->most_servers;
    exporter->source = source;
    exporter->rest = memory_zeroed(shape_cell_count(&exporter->shape), sizeof *exporter->rest);
    exporter->slides = slide_clock_for(&settings->pacing, source);
    exporter->slides.forgetful = true;
}

bool exporter_take(struct exporter *exporter, const struct batch *batch)
{
    struct slide_clock *slides = &exporter->slides;
    slide_clock_offer(slides, batch);
    for (enum slide_event event; (event = slide_clock_next(slides));)
        if (!(event == SLIDE_ROWS ? add_rows(exporter, &slides->rows)
                                  : send_slide(exporter, &slides->closed)))
            return false;
    return true;
}

static bool print_frame(void *context, struct slice frame, int64_t pane)
{
    (void)context;
    (void)pane;
    buffer_add_slice(&output, frame);
    output_flush_if_large();
    return true;
}

bool exporter_run(const struct sketcher_settings *settings, const struct export_header *header,
                  struct source *source)
{
    static struct exporter exporter = {.deliver = print_frame};
    if (isatty(STDOUT_FILENO))
        return error_set("an export is binary: send it to a file or a pipe");
    exporter_start(&exporter, settings, &header->shape, source);
    export_write_header(&output, header);
    const struct batch *batch;
    enum step step;
    while ((step = source->next(source, &batch)) == STEP_READY)
        if (!exporter_take(&exporter, batch))
            return false;
    exporter.final = true;
    return step == STEP_END && (exporter.slides.started || error_set("the input has no records")) &&
           exporter_take(&exporter, nullptr);
}
