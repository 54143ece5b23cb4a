/* Writes what each slide brought to a window as the frames of an export. */
#pragma once

#include "sketch/window/window.h"
#include "wire/export/header.h"

/* Set `source` in a zeroed writer to start. */
struct export_writer {
    const struct source *source;
    bool is_state; /* it then never ends, and has no frame for an empty slide */
    struct export_mark mark;
    uint64_t late_sent;
};

/* Appends the frames of the slide that has just closed. */
void export_write_slide(struct buffer *out, struct export_writer *writer,
                        const struct window *window, const struct slide *slide);
