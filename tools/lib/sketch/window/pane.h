/* The requests that one slide brought for one stretch of time, so that they can leave the window
 * together. Each is in one of three places: a held count, an unheld count, or a server's cells.
 * Unheld counts turn into cells once those are smaller. */
#pragma once

#include "sketch/countmin/snapshot.h"
#include "sketch/window/client_load.h"

struct pane {
    int64_t end;
    bool is_open;  /* its slide has not closed */
    bool restored; /* from the state of an earlier run */
    bool imported; /* it came with a sample that was thin already */
    uint64_t rows;
    uint32_t added; /* counts so far, held or not; it may wrap */
    struct omission omitted;

    unsigned level;
    uint32_t heavy; /* the requests for which a client is held for certain; 0 if all are */
    uint32_t bar;   /* the same with the noise in a client's load */

    bool is_last; /* it is about to be read and thrown away, so stale labels do no harm */
    count_list held, unheld;
    size_t unheld_when_settled, held_when_combined, labels_when_combined;
    ARRAY(struct server_cells) cells; /* by rising server */
    struct settling
        *settling;        /* or null. It has the cells and some unheld counts, on another thread. */
    struct buffer labels; /* of held clients, as a label list */
};

/* What the panes of one window share. */
struct pane_context {
    const struct shape *shape; /* null if every count is held, whatever that costs */
    struct client_load load;
    size_t server_count;
};

static inline void pane_set_bar(struct pane *pane, uint32_t noise)
{
    pane->bar = pane->heavy < UINT32_MAX - noise ? pane->heavy + noise : UINT32_MAX;
}

/* Adds up the held counts of each client at each server. Returns how many fewer there are then. */
size_t pane_combine(struct pane *pane);

/* Judges the held counts from `first` on by the pane's level and bar. If they are `fresh`, their
 * clients' loads rise. */
void pane_sift(struct pane *pane, struct pane_context *context, size_t first, bool fresh);

/* Turns unheld counts into cells where that pays: if there are many, in the background, or if
 * `now`. */
void pane_settle(struct pane *pane, struct pane_context *context, bool now);

/* The server's cells in this pane, which are empty if they are new. */
struct cells *pane_cells(struct pane *pane, uint32_t server);

/* Leaves one label for each held client, if there seem to be many more. */
void pane_tidy_labels(struct pane *pane);

/* Makes the pane as small as it can be, with its counts in order of server where that helps. */
void pane_seal(struct pane *pane, struct pane_context *context);

/* Gives server s the number numbers[s], in the same order, and drops it if that is NAMES_ABSENT. */
void pane_renumber(struct pane *pane, const uint32_t *numbers);

void pane_free(struct pane *pane);

/* Sums the requests of the clients that need a label, each from 1. */
void pane_sum_labelled(struct key_map *sums, struct count_span counts);

/* Appends to `kept` the labels of the clients with at least `least` requests in `sums`, once each.
 */
void pane_keep_labels(struct buffer *kept, struct slice labels, struct key_map *sums,
                      uint64_t least);
