/* Publishes each slide's snapshot, and writes the line that tells of it. */
#pragma once

#include "publisher.h"
#include "sketch/window/window.h"
#include "wire/lines.h"

/* Set the first five fields in a zeroed struct, and then open it. It must not move. */
struct snapshot_lines {
    const char *segment_name; /* or null */
    uint64_t readers;
    bool live;     /* rows are stamped as they come, so intake must not wait */
    int64_t start; /* the steady clock at the stream's time 0 */
    struct lines_origin origin;

    const struct source *source;
    struct publisher publisher;

    size_t bytes_unannounced;
    struct slide_line line;
};

/* Creates the segment, and writes the header that names it. */
bool snapshot_lines_open(struct snapshot_lines *lines, const struct shape *shape,
                         const struct pacing *pacing, const struct source *source);

/* STEP_IDLE if the slide is a live one that readers leave no room for: it is then skipped, and
 * counted. */
[[nodiscard]] enum step snapshot_lines_publish(struct snapshot_lines *lines,
                                               const struct window *window,
                                               const struct slide *slide);

void snapshot_lines_close(struct snapshot_lines *lines);
