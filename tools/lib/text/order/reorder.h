/* Puts a live stream's rows in order as far as waiting a set time allows.
 *
 * A row is let go when the front is `lateness` past it, so one wild time is simply held until its
 * turn. What comes out does not depend on how rows were batched.
 */
#pragma once

#include "base/rows/batch.h"
#include "base/rows/front.h"

struct reorder {
    int64_t lateness;
    struct front front;
    ARRAY(struct held_row) heap;
    uint64_t arrivals;

    const struct batch *incoming;
    uint32_t next_incoming;
};

struct reorder reorder_create(int64_t lateness);

/* Whether the batch may pass as it is, in which case it has been accounted for. */
bool reorder_passes(struct reorder *reorder, const struct batch *batch);

/* Offers a batch, which must last until reorder_release comes up empty. */
void reorder_offer(struct reorder *reorder, const struct batch *batch);

/* Replaces the rows of `out` with those that are due. Says whether there are any. */
bool reorder_release(struct reorder *reorder, struct batch *out);

/* Renumbers the servers of the rows that are held. */
void reorder_rename(struct reorder *reorder, const struct names *old, struct names *fresh);

void reorder_free(struct reorder *reorder);
