/* Searches the pairs of dense servers, a tile at a time.
 *
 * The textbook estimate is the least of the rows, so a tile is dropped at the first row in which
 * none of its pairs could matter. Most never get past row 0. */
#pragma once

#include "sketch/pairs/threshold.h"

void dense_pairs_search(struct threshold *judge);

/* With a list, one in this many of `pair_count` dropped pairs is estimated for the quantiles. */
static inline uint64_t survey_stride(uint64_t pair_count)
{
    return pair_count / 512 + 1;
}

static inline struct moments moments_of_rest(const struct member *member)
{
    return (struct moments){member->rest.total, member->rest_squares};
}
