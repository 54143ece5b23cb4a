/* Makes snapshots of a window whose slide has closed. A zeroed maker may be used. */
#pragma once

#include "sketch/window/window.h"

/* A snapshot lasts until the next from the same maker, or until the window moves on. */
struct snapshot_maker {
    struct snapshot snapshot;
    struct buffer names, labels;
    count_list held, unheld;
    bool owns_cells;
};

/* What has changed since the last slide, or null if only a whole snapshot will do. */
const struct snapshot *snapshot_of_changes(struct snapshot_maker *maker,
                                           const struct window *window);

const struct snapshot *snapshot_of_whole(struct snapshot_maker *maker, const struct window *window);

/* Leaves the maker zeroed. */
void snapshot_maker_free(struct snapshot_maker *maker);
