/* The number of distinct keys, from their 64-bit hashes. A zeroed counter is empty.
 *
 * UltraLogLog (Otmar Ertl, 2024) keeps in each one-byte register the longest run of leading zeros
 * seen and whether the two next shorter were. It is read by maximum likelihood, one formula for
 * every cardinality. A counter starts as an exact set, and turns into registers once those are
 * smaller. The classic method of Flajolet and Martin keeps a bitmap for each of many hashes. */
#pragma once

#include "base/containers/key_map.h"

enum distinct_method { DISTINCT_ULL, DISTINCT_FM, DISTINCT_EXACT };

/* Counters that are merged have the same rules. */
struct distinct_rules {
    enum distinct_method method;
    unsigned precision;          /* there are 2^precision registers */
    uint32_t groups, group_size; /* of bitmaps */
};

struct distinct {
    struct key_map exact; /* a set of hashes */
    void *sketch;
};

/* The precision at which the relative standard error is at most `error`. */
unsigned distinct_precision_for(double error);

/* In bytes. */
size_t distinct_sketch_size(const struct distinct_rules *rules);

/* The most keys that a counter holds as a set. */
size_t distinct_most_exact(const struct distinct_rules *rules);

void distinct_add(struct distinct *counter, const struct distinct_rules *rules,
                  const uint64_t *hashes, size_t count);

void distinct_merge(struct distinct *counter, const struct distinct_rules *rules,
                    const struct distinct *other);

uint64_t distinct_estimate(const struct distinct *counter, const struct distinct_rules *rules);

/* How far the logarithm of the estimate may be from that of the truth, in all but about 1 run of
 * 300. It is 0 while the count is exact. */
double distinct_doubt(const struct distinct *counter, const struct distinct_rules *rules);

void distinct_free(struct distinct *counter);
