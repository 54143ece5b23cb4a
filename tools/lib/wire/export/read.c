#include "wire/export/read.h"

#include "base/clock.h"
#include "sketch/countmin/counts.h"

bool export_frame_parse(struct slice body, struct export_frame *frame)
{
    struct frame_cursor cursor = {body};
    frame->flags = (unsigned)frame_number(&cursor, EXPORT_CLOSES | EXPORT_FINAL | EXPORT_SAMPLED |
                                                       EXPORT_MARKED);
    frame->slide_end = (int64_t)frame_number(&cursor, 2 * EXPORT_TIME_BIAS) - EXPORT_TIME_BIAS;
    frame->pane = frame->slide_end - (int64_t)frame_number(&cursor, 2 * TIME_LIMIT);
    frame->late = frame_number(&cursor, INT64_MAX);
    frame->lateness = (int64_t)frame_number(&cursor, 4 * TIME_LIMIT);
    frame->missing = frame_text(&cursor, FRAME_LIMIT);
    frame->mark = (struct export_mark){};
    if (frame->flags & EXPORT_MARKED) {
        frame->mark.first_row = frame_number(&cursor, UINT64_MAX);
        frame->mark.latest =
            (int64_t)frame_number(&cursor, 2 * EXPORT_TIME_BIAS) - EXPORT_TIME_BIAS;
    }
    frame->rest = cursor;
    for (size_t at = 0; at < frame->missing.size; at++)
        cursor.failed |= (unsigned char)frame->missing.data[at] <= ' ';
    return !cursor.failed;
}

/* One with none has only its level, what was left out, and a count of labels. */
bool export_frame_has_rows(const struct export_frame *frame)
{
    struct frame_cursor cursor = frame->rest;
    for (int i = frame->flags & EXPORT_SAMPLED ? 5 : 1; i; i--)
        frame_number(&cursor, UINT64_MAX);
    return cursor.rest.size;
}

void export_reader_load(struct export_reader *reader, const struct export_frame *frame)
{
    struct frame_cursor *cursor = &reader->frame.rest;
    reader->frame = *frame;
    reader->clients_left = 0;
    bool sampled = frame->flags & EXPORT_SAMPLED;
    struct summary *summary = &reader->summary;
    summary->level = sampled ? (unsigned)frame_number(cursor, SAMPLE_NONE) : SAMPLE_ALL;
    summary->omitted = (struct omission){};
    if (sampled) {
        summary->omitted.requests = frame_number(cursor, INT64_MAX);
        summary->omitted.servers = frame_number(cursor, UINT32_MAX);
        summary->omitted.largest = frame_number(cursor, INT64_MAX);
    }
    batch_clear(&reader->batch);
    label_index_free(&reader->labels);
    for (uint64_t left = frame_number(cursor, UINT32_MAX); left && !cursor->failed; left--) {
        struct slice label = frame_text(cursor, NAME_LIMIT + 1);
        cursor->failed |= !client_label_is_valid(label);
        label_index_add(&reader->labels, client_key_of_label(label), label);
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

static void add_row(struct export_reader *reader, uint32_t requests, bool by_chance,
                    struct slice label)
{
    reader->requests[reader->batch.count] = requests;
    reader->by_chance[reader->batch.count] = by_chance;
    reader->summary.total += requests;
    batch_add(&reader->batch, 0, reader->server, (uint32_t)reader->key, label);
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
        /* Cells are of the clients outside the sample, and version 1 had no sample. */
        bool has_sample = reader->frame.flags & EXPORT_SAMPLED && reader->summary.level;
        reader->summary.level = has_sample ? reader->summary.level : SAMPLE_NONE;
        reader->summary.cells = reader->cells;
        add_row(reader, total, true, slice_of(""));
    }
}

static void add_client(struct export_reader *reader)
{
    struct frame_cursor *cursor = &reader->frame.rest;
    bool sampled = reader->frame.flags & EXPORT_SAMPLED;
    reader->clients_left--;
    reader->key += frame_number(cursor, UINT64_MAX);
    uint64_t number = frame_number(cursor, sampled ? 2ULL * UINT32_MAX + 1 : UINT32_MAX);
    bool by_chance = sampled && number % 2;
    cursor->failed |= by_chance && !reader->summary.level;
    char nameless[1 + sizeof reader->key] = {CLIENT_KEY};
    memcpy(nameless + 1, &reader->key, sizeof reader->key);
    struct slice label = slice_of("");
    if (!client_key_is_ipv4(reader->key))
        label = label_index_get(&reader->labels, reader->key);
    if (!client_key_is_ipv4(reader->key) && !label.size)
        label = (struct slice){nameless, sizeof nameless};
    if (number >> sampled)
        add_row(reader, (uint32_t)(number >> sampled), by_chance, label);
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
    batch->summary = &reader->summary;
    reader->summary.requests = reader->requests;
    reader->summary.by_chance = reader->by_chance;
    reader->summary.cells = nullptr;
    reader->summary.total = 0;
    batch->late = 0;
}

enum step export_reader_next(struct export_reader *reader, const char *name)
{
    struct batch *batch = &reader->batch;
    struct frame_cursor *cursor = &reader->frame.rest;
    if (batch->count)
        reader->summary.omitted = (struct omission){}; /* it went with the last batch */
    export_reader_tick(reader, reader->frame.pane - reader->header->slide);
    while (batch_has_room(batch) && !reader->summary.cells && !cursor->failed) {
        if (reader->clients_left) {
            add_client(reader);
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
    label_index_free(&reader->labels);
    memory_free(reader->cells);
    names_free(&reader->servers);
    buffer_free(&reader->batch.labels);
}
