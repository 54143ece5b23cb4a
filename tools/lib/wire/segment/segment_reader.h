/* Reads snapshots out of a segment: in a seat, for which the writer waits, or as an onlooker. */
#pragma once

#include "wire/segment/packing.h"
#include "wire/segment/segment.h"

struct segment_reader {
    struct segment segment;
    struct shape shape;
    struct pacing pacing;
    bool text_clients;
    int seat;
    struct unpacked view;
    char *copy;
};

/* Opens and checks the segment, as an onlooker. */
bool segment_open(struct segment_reader *reader, struct slice name);

/* From now on the writer keeps every snapshot until it is released. */
bool segment_take_seat(struct segment_reader *reader);

/* A view of the snapshot where it lies, or null. */
const struct snapshot *segment_acquire(struct segment_reader *reader, const struct place *place);

/* Lets the writer reuse it. Fails if it had, and then what was read must not be used. */
bool segment_release(struct segment_reader *reader, const struct place *place);

/* Copies out the latest snapshot without holding the writer up. Before the first there is only the
 * status, and the snapshot is empty. Null on failure. */
const struct snapshot *segment_look(struct segment_reader *reader, struct segment_status *status);

void segment_reader_close(struct segment_reader *reader);
