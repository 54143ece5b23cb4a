/* What a window tells its readers after a slide: all of itself, or how it has changed. The parts
 * are views of the sketcher's memory, or of the segment.
 *
 * Every count stands for its cells in its server's sketch. Those held by chance whose client is
 * outside the sample stand for nothing more. */
#pragma once

#include "base/rows/batch.h"
#include "sketch/countmin/cells.h"

struct server_cells {
    uint32_t server;
    bool leaving;
    struct cells cells;
};

struct snapshot {
    /* It starts from nothing, and then a server's cells include its counts. Otherwise cells and
     * counts are both added to what there was. */
    bool whole;
    bool imported; /* some rows had lost their counts before they came */
    unsigned level;
    struct omission omitted; /* from this window */
    struct slice names;      /* of the servers that take the next numbers, as a label list */
    ARRAY(struct count_span) counts;  /* those that are leaving come first */
    ARRAY(struct server_cells) cells; /* the same */
    ARRAY(struct slice) labels;       /* lists of those of clients that arrive */
};

static inline void snapshot_clear(struct snapshot *snapshot)
{
    snapshot->counts.count = snapshot->cells.count = snapshot->labels.count = 0;
}

static inline void snapshot_free(struct snapshot *snapshot)
{
    array_free(&snapshot->counts);
    array_free(&snapshot->cells);
    array_free(&snapshot->labels);
}
