/* Counters over a sliding window. Nothing can be taken out of one, so the window is kept as two
 * parts: what is left of its oldest block of panes, and the rest. A block has about the root of
 * the panes in a window, and each slide then costs a few merges, however long the window is.
 * Set `rules` and `block_length` in a zeroed window to start. */
#pragma once

#include "counts.h"

struct timed_counts {
    int64_t end;
    struct counts counts;
};

typedef ARRAY(struct timed_counts) timeline; /* the oldest first */

struct count_window {
    const struct count_rules *rules;
    int64_t block_length;
    timeline fresh; /* the panes that got rows in this slide, with only those rows */
    timeline panes, blocks;
    int64_t oldest_block;
    timeline tails; /* for each pane of the oldest block: it and the later ones there */
    struct counts rest;
};

/* Where the rows of a pane go. */
struct counts *count_window_pane(struct count_window *window, int64_t end);

/* Closes the slide, and lists the groups of the panes after `gone`. */
void count_window_close(struct count_window *window, int64_t gone, group_counts *list);
