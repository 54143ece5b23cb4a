/* Decides which records of a stream belong in a uniform sample of fixed size.
 *
 * The first `size` do; after that the n-th does with probability size / n, in place of a random
 * one. It draws the gap to the next such record (Li's algorithm L), not a number for every record.
 */
#pragma once

#include "base/random.h"

struct reservoir {
    struct random random;
    uint64_t size;
    uint64_t next; /* the number, from 0, of the next record to take */
    double threshold;
    uint64_t taken;
};

struct reservoir reservoir_create(uint64_t size, uint64_t seed);

/* Passes over record number `next`, which turned out to be no record. The others keep their
 * chances. */
void reservoir_pass(struct reservoir *reservoir);

/* Takes record number `next`: returns the slot for it, and moves `next` on. */
uint64_t reservoir_take(struct reservoir *reservoir);
