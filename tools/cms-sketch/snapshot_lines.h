/* Publishes each slide's snapshot, and writes the line that tells of it. */
#pragma once

#include "sketch/window/sketcher.h"

struct announcing {
    const char *segment_name; /* or null */
    uint64_t readers;
    bool live;     /* rows are stamped as they come, so intake must not wait */
    int64_t start; /* the steady clock at the stream's time 0 */
};

/* Runs the source to its end. */
bool announcer_run(const struct announcing *announcing, const struct sketcher_settings *settings,
                   const struct shape *shape, struct source *source);
