/* The readers of the segment, as its writer sees them.
 *
 * Whatever reads our lines may never take a seat: it may be cat. So a reader is expected for as
 * long as lines lie unread in the pipe, and for a short grace after that. */
#pragma once

#include "wire/segment/segment.h"

struct reader_seats {
    const struct segment *segment;
    unsigned expected; /* readers still waited for; 0 once they came or were given up on */
    int64_t grace_ends;
};

/* Expects `readers` if stdout is a pipe, and none otherwise. */
struct reader_seats reader_seats_expect(const struct segment *segment, unsigned readers);

/* Waits until nobody needs a snapshot before `number`, or until `deadline`. Says which. */
bool reader_seats_wait(struct reader_seats *seats, uint64_t number, int64_t deadline);

/* Waits until the expected readers have come or are given up on. */
void reader_seats_gather(struct reader_seats *seats);
