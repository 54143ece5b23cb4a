/* The reservoir and what is in it. */
#pragma once

#include "base/containers/array.h"
#include "base/containers/buffer.h"
#include "sketch/sets/reservoir.h"

struct sampled {
    uint64_t number; /* in the stream */
    char *text;
    size_t size;
};

struct sample {
    struct reservoir reservoir;
    uint64_t seen;
    ARRAY(struct sampled) records;
};

/* Passes over up to `available` records that are not wanted, and says how many. */
static inline uint64_t sample_skip(struct sample *sample, uint64_t available)
{
    uint64_t unwanted = sample->reservoir.next - sample->seen;
    uint64_t skipped = unwanted < available ? unwanted : available;
    sample->seen += skipped;
    return skipped;
}

/* Returns the record as it is kept, or null. */
struct sampled *sample_offer(struct sample *sample, struct slice text);

/* In place of sample_offer, for a line that is no record. */
void sample_pass(struct sample *sample);

/* Appends the records to the program's output in the order in which they came. */
void sample_print(struct sample *sample);
