/* One server's requests over the sliding window.
 *
 * A few, from varied clients, are only a queue. Otherwise, and from then on until the window is
 * empty, they are kept pane by pane, so that a pane can be taken out again, and as a running sum. A
 * pane is a list of client keys until cells would be smaller. The sum is a tally while the server
 * has few clients, and cells otherwise. A pane is known by the time at which it ends. */
#pragma once

#include "base/containers/count_map.h"
#include "sketch/countmin/cells.h"
#include "sketch/window/heavy.h"
#include "sketch/window/queue.h"

/* What all the histories of one window share. */
struct server_window_rules {
    const struct shape *shape; /* Null to stay exact whatever it costs */
    const struct cells_kernel *kernel;
    struct heavy *heavy;
};

struct server_window {
    uint32_t total;
    unsigned cell_size; /* 4 while any pane has cells */
    int64_t oldest;     /* the first pane */
    struct queue queue; /* until there are panes */
    void *cells;
    struct pane *panes; /* oldest first, from `pane_start` */
    size_t pane_start, pane_end, pane_capacity;
    uint32_t unsummed; /* panes whose cells are not in the sum yet */
    struct count_map clients;
};

/* Adds requests to any pane. The total must stay within 32 bits. */
void server_window_add(struct server_window *history, const struct server_window_rules *rules,
                       int64_t pane, const uint64_t *keys, uint32_t count);

/* The same for `count` requests that are known only by the hashed rows of their sketch. */
void server_window_add_cells(struct server_window *history, const struct server_window_rules *rules,
                             int64_t pane, const uint32_t *cells, uint32_t count);

/* Takes out the panes up to and including `pane`. Taking out all of them frees everything. */
void server_window_expire(struct server_window *history, const struct server_window_rules *rules,
                          int64_t pane);

/* Brings the heavy clients' cells in line with an election. */
void server_window_recount(struct server_window *history, const struct server_window_rules *rules,
                           const struct heavy_changes *changes);

/* The sum, without a name. Valid until the history changes. */
struct server_sketch server_window_sum(struct server_window *history,
                                       const struct server_window_rules *rules);
