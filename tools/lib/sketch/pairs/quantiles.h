/* Quantiles of whole numbers from a histogram: exact under 256, and within 0.4% above. A zeroed
 * histogram is empty. */
#pragma once

#include <stdint.h>

constexpr int QUANTILES_PRECISION = 7;
constexpr int QUANTILES_BUCKETS = (65 - QUANTILES_PRECISION) << QUANTILES_PRECISION;

struct quantiles {
    uint64_t weight;
    uint32_t buckets_used;
    uint64_t buckets[QUANTILES_BUCKETS];
};

/* Counts `value` as often as `weight`. */
void quantiles_add(struct quantiles *quantiles, uint64_t value, uint64_t weight);

/* The least value that `fraction` of the weight does not exceed. */
uint64_t quantiles_at(const struct quantiles *quantiles, double fraction);

void quantiles_clear(struct quantiles *quantiles);
