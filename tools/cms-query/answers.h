/* The questions that cms-query can put to a snapshot. Each writes a table of TSV. */
#pragma once

#include "sketch/pairs/pairs.h"
#include "wire/segment/segment_reader.h"

struct inquiry {
    const struct segment_reader *reader;
    struct pair_finder *finder;
    struct replica *window;
    struct segment_status status;
    char **operands;
};

struct question {
    const char *name, *usage;
    int least_operands, most_operands;
    bool (*answer)(struct inquiry *inquiry);
};

/* Ends with a zeroed entry. */
extern const struct question questions[];
