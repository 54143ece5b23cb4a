/* Prints the most frequent keys of a tally. */
#pragma once

#include "base/io/table.h"
#include "base/rows/batch.h"
#include "tally.h"

struct listing {
    struct table table;
    uint64_t length;         /* of each group's list */
    enum stream_clock clock; /* of reports, if they come at intervals */
    int64_t time, elapsed;
    bool has_begun;
    double floor_named;
};

void listing_write(struct listing *listing, const struct tally *tally);
