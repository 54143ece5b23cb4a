/* The file of --state: an export that holds little more than the window. One that a crash cut short
 * just ends. */
#pragma once

#include "base/rows/front.h"
#include "wire/export/read.h"
#include "wire/export/write.h"

struct state_file {
    const char *path;
    struct export_header header;
    int64_t window;
    struct front front; /* of the rows that it holds */
    int64_t horizon;    /* later panes are not to be believed */
    int descriptor;     /* locked */
    size_t size, size_when_compacted;
    struct export_writer writer;
};

/* The slide of the run that wrote the file, or 0 if it has no header to say. */
int64_t state_file_slide(const char *path);

/* Creates the file if need be, and locks it. */
[[nodiscard]] bool state_file_open(struct state_file *state, const char *path,
                                   const struct export_header *header, int64_t window,
                                   const struct source *source);

/* Opens `input` on the file, past its header. */
[[nodiscard]] bool state_file_read(const struct state_file *state, struct input *input);

/* The next frame with rows that is neither past the horizon, nor a window behind the front. */
[[nodiscard]] enum step state_file_next(const struct state_file *state, struct input *input,
                                        struct slice *body, struct export_frame *frame);

/* Rewrites the file with only what is in the window. It must come before any appending. */
bool state_file_compact(struct state_file *state);

/* For each run of rows, before the slide that brings it is appended. */
void state_file_note(struct state_file *state, const struct row_run *rows);

/* What a mark has for the first row of a run. */
uint64_t state_file_first_row(const struct batch *batch, uint32_t row);

/* Appends what the slide that has just closed brought. */
[[nodiscard]] bool state_file_append(struct state_file *state, const struct window *window,
                                     const struct slide *slide);
