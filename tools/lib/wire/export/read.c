#include "wire/export/read.h"

#include "base/clock.h"

bool export_frame_parse(struct slice body, struct export_frame *frame)
{
    struct frame_cursor cursor = {body};
    frame->flags = (unsigned)frame_number(&cursor, EXPORT_CLOSES | EXPORT_FINAL);
    frame->slide_end = (int64_t)frame_number(&cursor, 2 * EXPORT_TIME_BIAS) - EXPORT_TIME_BIAS;
    frame->pane = frame->slide_end - (int64_t)frame_number(&cursor, 2 * TIME_LIMIT);
    frame->late = frame_number(&cursor, INT64_MAX);
    frame->lateness = (int64_t)frame_number(&cursor, 4 * TIME_LIMIT);
    frame->missing = frame_text(&cursor, FRAME_LIMIT);
    frame->rest = cursor;
    for (size_t at = 0; at < frame->missing.size; at++)
        cursor.failed |= (unsigned char)frame->missing.data[at] <= ' ';
    return !cursor.failed;
}

void importer_load(struct importer *importer, const struct export_frame *frame)
{
    struct frame_cursor *cursor = &importer->frame.rest;
    importer->frame = *frame;
    importer->clients_left = importer->requests_left = 0;
    importer->labels_start = cursor->rest.data;
    tally_clear(&importer->labels);
    for (uint64_t left = frame_number(cursor, SHAPE_MOST_HEAVY); left && !cursor->failed; left--) {
        uint32_t offset = (uint32_t)(cursor->rest.data - importer->labels_start);
        struct slice label = frame_text(cursor, NAME_LIMIT + 1);
        cursor->failed |= !client_label_is_valid(label);
        uint32_t entry = tally_add(&importer->labels, client_key_of_label(label), 0);
        importer->labels.counts[entry] = offset + 1;
    }
    if (names_are_too_many(&importer->servers, 0)) {
        names_free(&importer->servers);
        importer->batch.naming++;
    }
}

/* Returns the requests that they hold, which every row must agree on. */
static uint32_t read_cells(struct importer *importer)
{
    const struct shape *shape = &importer->header->shape;
    struct frame_cursor *cursor = &importer->frame.rest;
    if (!importer->cells)
        importer->cells = memory_zeroed(shape_cell_count(shape), sizeof *importer->cells);
    memset(importer->cells, 0, shape_cell_count(shape) * sizeof *importer->cells);
    uint64_t total = 0;
    for (unsigned row = 0; row < shape->depth; row++) {
        uint64_t sum = 0;
        uint64_t column = 0;
        while (column < shape->width && !cursor->failed) {
            uint64_t number = frame_number(cursor, 2ULL * UINT32_MAX);
            if (number % 2 == 0)
                sum += importer->cells[shape_row_start(shape, row) + column] =
                    (uint32_t)(number / 2);
            column += number % 2 ? number / 2 + 1 : 1;
        }
        cursor->failed |= column != shape->width || sum > UINT32_MAX || (row && sum != total);
        total = sum;
    }
    return (uint32_t)total;
}

static void start_server(struct importer *importer)
{
    struct frame_cursor *cursor = &importer->frame.rest;
    struct slice name = frame_text(cursor, NAME_LIMIT);
    cursor->failed |= !name.size;
    importer->server = names_add(&importer->servers, name);
    uint32_t total = frame_number(cursor, 1) ? read_cells(importer) : 0;
    importer->clients_left = frame_number(cursor, UINT32_MAX);
    importer->key = 0;
    if (total) {
        importer->batch.cells = importer->cells;
        importer->batch.cell_total = total;
        batch_add(&importer->batch, 0, importer->server, 0, slice_of(""));
    }
}

static void add_requests(struct importer *importer)
{
    struct batch *batch = &importer->batch;
    uint32_t server = importer->server;
    uint32_t client = (uint32_t)importer->key;
    if (!client_key_is_ipv4(importer->key)) {
        char nameless[1 + sizeof importer->key] = {CLIENT_KEY};
        uint32_t place = tally_count(&importer->labels, importer->key);
        struct frame_cursor at = {{importer->labels_start + place - (place > 0), SIZE_MAX}};
        memcpy(nameless + 1, &importer->key, sizeof importer->key);
        client = labels_add(&batch->labels, place ? frame_text(&at, SIZE_MAX)
                                                  : (struct slice){nameless, sizeof nameless});
        server |= BATCH_LABELLED;
    }
    for (; importer->requests_left && batch->count < BATCH_ROWS; importer->requests_left--) {
        batch->servers[batch->count] = server;
        batch->clients[batch->count++] = client;
    }
}

static bool starts_dense_server(struct frame_cursor cursor)
{
    frame_text(&cursor, NAME_LIMIT);
    return frame_number(&cursor, 1);
}

void importer_tick(struct importer *importer, int64_t time)
{
    struct batch *batch = &importer->batch;
    batch_clear(batch);
    batch->server_names = &importer->servers;
    batch->time = time;
    batch->cells = nullptr;
    batch->late = 0;
}

enum step importer_next(struct importer *importer, const char *name)
{
    struct batch *batch = &importer->batch;
    struct frame_cursor *cursor = &importer->frame.rest;
    importer_tick(importer, importer->frame.pane - importer->header->slide);
    while (batch_has_room(batch) && !batch->cells && !cursor->failed) {
        if (importer->requests_left) {
            add_requests(importer);
        } else if (importer->clients_left) {
            importer->clients_left--;
            importer->key += frame_number(cursor, UINT64_MAX);
            importer->requests_left = frame_number(cursor, UINT32_MAX);
        } else if (cursor->rest.size && !(batch->count && starts_dense_server(*cursor))) {
            start_server(importer);
        } else {
            break;
        }
    }
    batch->late = importer->frame.late;
    batch->lateness = importer->frame.lateness;
    importer->frame.late = 0;
    if (!cursor->failed)
        return batch->count || batch->late ? STEP_READY : STEP_END;
    error_record("%s is damaged: a frame cannot be read", name);
    return STEP_FAILED;
}

void importer_free(struct importer *importer)
{
    tally_free(&importer->labels);
    memory_free(importer->cells);
    names_free(&importer->servers);
    buffer_free(&importer->batch.labels);
}
