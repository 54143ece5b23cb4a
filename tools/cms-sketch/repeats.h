/* What a state file holds already, for an input that starts by going over it again. A zeroed struct
 * has nothing. */
#pragma once

#include "base/rows/batch.h"

struct repeats {
    int64_t slide;
    int64_t oldest, latest;  /* the times that the saved rows cover */
    struct key_map requests; /* 1 + those not yet repeated, by pane, server and client */
    struct key_map thinned;  /* the panes whose counts are not all there */
    uint64_t dropped;
    bool is_over; /* a new row has come */
};

void repeats_learn(struct repeats *repeats, const struct batch *saved);

/* Takes out the rows that repeat, up to the first that is new. */
void repeats_drop(struct repeats *repeats, struct batch *batch);

void repeats_free(struct repeats *repeats);
