/* Keeps the strongest pairs, and the quantiles of all. Set `length` in a zeroed struct to start. */
#pragma once

#include "base/containers/names.h"
#include "sketch/pairs/findings.h"
#include "sketch/pairs/quantiles.h"

struct ranked_pair {
    uint64_t similarity;
    uint32_t x, y; /* in order of name, once kept */
};

struct top_pairs {
    uint64_t length;
    const struct names *names;
    ARRAY(struct ranked_pair) kept; /* up to twice as many as are needed */
    uint64_t least_kept;            /* a weaker pair cannot make the list */
    uint64_t strongest;
    struct quantiles quantiles;
};

void top_pairs_start(struct top_pairs *top, const struct names *names);

/* Every pair that shares anything comes here once. Only one that is `listable` may be kept. */
void top_pairs_offer(struct top_pairs *top, struct ranked_pair pair, bool listable);

/* Leaves the list in top->kept, the strongest first, and gives the quantiles of `all` pairs. */
void top_pairs_finish(struct top_pairs *top, uint64_t all, uint64_t quantiles[QUANTILE_COUNT]);
