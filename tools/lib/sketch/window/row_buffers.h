/* Sorts rows by server on their way into a window. Updating one sketch with many rows at once is
 * several times quicker than visiting a different sketch for each row. */
#pragma once

#include "sketch/window/window.h"

struct row_buffers {
    struct window *window;
    int64_t pane;  /* of the rows that wait */
    uint64_t rows; /* in the window or waiting */
    uint64_t pane_rows, review_at;
    uint32_t naming;
    struct names names; /* a copy, since the batch's may start again while rows wait */
    struct lane *lanes; /* by server number */
    size_t lane_capacity;
    uint32_t *busy; /* the lanes in use */
    size_t busy_count, busy_capacity;
};

/* Takes rows `first` to `end` - 1. Fails as window_add does. */
bool row_buffers_add(struct row_buffers *buffers, const struct batch *batch, uint32_t first,
                     uint32_t end, int64_t pane);

/* Moves every waiting row into the window, and takes out the panes up to and including `pane`. */
bool row_buffers_expire(struct row_buffers *buffers, int64_t pane);

void row_buffers_free(struct row_buffers *buffers);
