/* Turns the frames of an export back into batches: a row for each count, and cells
 * as they are. Zero it and set `header` to start. */
#pragma once

#include "base/rows/label_list.h"
#include "wire/export/header.h"

/* What a frame says before its servers. */
struct export_frame {
    unsigned flags;
    int64_t slide_end, pane;
    uint64_t late;
    int64_t lateness;
    struct slice missing;
    struct export_mark mark;
    struct frame_cursor rest;
};

bool export_frame_parse(struct slice body, struct export_frame *frame);

bool export_frame_has_rows(const struct export_frame *frame);

struct export_reader {
    const struct export_header *header;
    struct export_frame frame;
    struct label_index labels;
    uint32_t server;
    uint64_t clients_left, key;
    uint32_t *cells;
    struct names servers;
    struct batch batch;
    struct summary summary; /* its `restored` is for the caller to set */
    uint32_t requests[BATCH_ROWS];
    bool by_chance[BATCH_ROWS];
};

/* Starts on a frame, whose bytes must stay until export_reader_next has ended. */
void export_reader_load(struct export_reader *reader, const struct export_frame *frame);

/* Fills importer->batch, or is STEP_END at the end of the frame. `name` is for messages. */
[[nodiscard]] enum step export_reader_next(struct export_reader *reader, const char *name);

/* Makes importer->batch say that the stream has reached `time`. */
void export_reader_tick(struct export_reader *reader, int64_t time);

void export_reader_free(struct export_reader *reader);
