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

void export_reader_load(struct export_reader *reader, const struct export_frame *frame)
{
    struct frame_cursor *cursor = &reader->frame.rest;
    reader->frame = *frame;
    reader->clients_left = reader->requests_left = 0;
    reader->labels_start = cursor->rest.data;
    count_map_clear(&reader->labels);
    for (uint64_t left = frame_number(cursor, SHAPE_MOST_HEAVY); left && !cursor->failed; left--) {
        uint32_t offset = (uint32_t)(cursor->rest.data - reader->labels_start);
        struct slice label = frame_text(cursor, NAME_LIMIT + 1);
        cursor->failed |= !client_label_is_valid(label);
        uint32_t entry = count_map_add(&reader->labels, client_key_of_label(label), 0);
        reader->labels.counts[entry] = offset + 1;
    }
    if (names_are_too_many(&reader->servers, 0)) {
        names_free(&reader->servers);
        reader->batch.naming++;
    }
}

/* Returns the requests that they hold, which every row must agree on. */
static uint32_t read_cells(struct export_reader *reader)
{
    const struct shape *shape = &reader->header->shape;
    struct frame_cursor *cursor = &reader->frame.rest;
    if (!reader->cells)
        reader->cells = memory_zeroed(shape_cell_count(shape), sizeof *reader->cells);
    memset(reader->cells, 0, shape_cell_count(shape) * sizeof *reader->cells);
    uint64_t total = 0;
    for (unsigned row = 0; row < shape->depth; row++) {
        uint64_t sum = 0;
        uint64_t column = 0;
        while (column < shape->width && !cursor->failed) {
            uint64_t number = frame_number(cursor, 2ULL * UINT32_MAX);
            if (number % 2 == 0)
                sum += reader->cells[shape_row_start(shape, row) + column] = (uint32_t)(number / 2);
            column += number % 2 ? number / 2 + 1 : 1;
        }
        cursor->failed |= column != shape->width || sum > UINT32_MAX || (row && sum != total);
        total = sum;
    }
    return (uint32_t)total;
}

static void start_server(struct export_reader *reader)
{
    struct frame_cursor *cursor = &reader->frame.rest;
    struct slice name = frame_text(cursor, NAME_LIMIT);
    cursor->failed |= !name.size;
    reader->server = names_add(&reader->servers, name);
    uint32_t total = frame_number(cursor, 1) ? read_cells(reader) : 0;
    reader->clients_left = frame_number(cursor, UINT32_MAX);
    reader->key = 0;
    if (total) {
        reader->batch.cells = reader->cells;
        reader->batch.cell_total = total;
        batch_add(&reader->batch, 0, reader->server, 0, slice_of(""));
    }
}

static void add_requests(struct export_reader *reader)
{
    struct batch *batch = &reader->batch;
    uint32_t server = reader->server;
    uint32_t client = (uint32_t)reader->key;
    if (!client_key_is_ipv4(reader->key)) {
        char nameless[1 + sizeof reader->key] = {CLIENT_KEY};
        uint32_t place = count_map_count(&reader->labels, reader->key);
        struct frame_cursor at = {{reader->labels_start + place - (place > 0), SIZE_MAX}};
        memcpy(nameless + 1, &reader->key, sizeof reader->key);
        client = labels_add(&batch->labels, place ? frame_text(&at, SIZE_MAX)
                                                  : (struct slice){nameless, sizeof nameless});
        server |= BATCH_LABELLED;
    }
    for (; reader->requests_left && batch->count < BATCH_ROWS; reader->requests_left--) {
        batch->servers[batch->count] = server;
        batch->clients[batch->count++] = client;
    }
}

static bool starts_dense_server(struct frame_cursor cursor)
{
    frame_text(&cursor, NAME_LIMIT);
    return frame_number(&cursor, 1);
}

void export_reader_tick(struct export_reader *reader, int64_t time)
{
    struct batch *batch = &reader->batch;
    batch_clear(batch);
    batch->server_names = &reader->servers;
    batch->time = time;
    batch->cells = nullptr;
    batch->late = 0;
}

enum step export_reader_next(struct export_reader *reader, const char *name)
{
    struct batch *batch = &reader->batch;
    struct frame_cursor *cursor = &reader->frame.rest;
    export_reader_tick(reader, reader->frame.pane - reader->header->slide);
    while (batch_has_room(batch) && !batch->cells && !cursor->failed) {
        if (reader->requests_left) {
            add_requests(reader);
        } else if (reader->clients_left) {
            reader->clients_left--;
            reader->key += frame_number(cursor, UINT64_MAX);
            reader->requests_left = frame_number(cursor, UINT32_MAX);
        } else if (cursor->rest.size && !(batch->count && starts_dense_server(*cursor))) {
            start_server(reader);
        } else {
            break;
        }
    }
    batch->late = reader->frame.late;
    batch->lateness = reader->frame.lateness;
    reader->frame.late = 0;
    if (!cursor->failed)
        return batch->count || batch->late ? STEP_READY : STEP_END;
    error_record("%s is damaged: a frame cannot be read", name);
    return STEP_FAILED;
}

void export_reader_free(struct export_reader *reader)
{
    count_map_free(&reader->labels);
    memory_free(reader->cells);
    names_free(&reader->servers);
    buffer_free(&reader->batch.labels);
}
