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
    struct snapshot snapshot;
    uint64_t last_number;
    char *copy;
    struct slice unread; /* of the copy */
};

/* Opens and checks the segment, as an onlooker. */
[[nodiscard]] bool segment_open(struct segment_reader *reader, struct slice name);

/* From now on the writer keeps every snapshot until it is released. */
[[nodiscard]] bool segment_take_seat(struct segment_reader *reader);

/* A view of the snapshot where it lies, or null. */
const struct snapshot *segment_acquire(struct segment_reader *reader, const struct place *place);

/* Lets the writer reuse it. Fails if it had, and then what was read must not be used. */
bool segment_release(struct segment_reader *reader, const struct place *place);

/* Copies out the present round without holding the writer up. Before the first snapshot there is
 * only the status. */
[[nodiscard]] bool segment_look(struct segment_reader *reader, struct segment_status *status);

/* Reads that copy into reader->snapshot: first a whole one, and then each change. */
[[nodiscard]] enum step segment_next_looked(struct segment_reader *reader);

void segment_reader_close(struct segment_reader *reader);
