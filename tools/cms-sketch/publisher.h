/* Owns the segment and finds each snapshot a place in it that no reader still needs. */
#pragma once

#include "reader_seats.h"
#include "sketch/window/snapshot_maker.h"

struct publisher {
    struct segment segment;
    struct reader_seats seats;
    struct snapshot_maker change_maker;
    ARRAY(struct place) kept; /* the snapshots not yet given up, oldest first */
    uint64_t round_start;     /* the number of the first snapshot in this round */
    struct place latest;
};

/* Creates the segment, under a name of its own if `name` is null. The name is removed when the
 * program exits or is ended by a signal that can be caught. */
bool publisher_open(struct publisher *publisher, const char *name, const struct shape *shape,
                    const struct pacing *pacing, bool text_clients, unsigned readers);

/* Copies in what readers need to know of the window, and sets publisher->latest. STEP_IDLE if at
 * `deadline` readers were still too far behind. */
[[nodiscard]] enum step publisher_put(struct publisher *publisher, const struct window *window,
                                      int64_t deadline);

/* Tells onlookers of the latest slide. */
void publisher_set_status(struct publisher *publisher, const struct slide *slide, uint64_t skipped);

void publisher_close(struct publisher *publisher);
