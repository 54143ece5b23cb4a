/* The keys of a sliding window: a table for each pane that is still open, and their running sum.
 * Set the first two fields in a zeroed window to start. */
#pragma once

#include "sketch/sets/top_keys.h"

struct key_window {
    struct top_keys *sum;
    size_t pane_count; /* in a window, or 0 if nothing leaves it */
    ARRAY(struct open_pane) open;
    ARRAY(struct closed_pane) closed; /* a heap, by their ends */
};

/* The table for the rows of a pane. */
struct top_keys *key_window_pane(struct key_window *window, int64_t end);

/* Brings the sum up to date, without the panes up to `gone`. */
void key_window_close(struct key_window *window, int64_t gone);
