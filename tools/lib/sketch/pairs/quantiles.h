/* Quantiles of whole numbers from a histogram: exact under 256, and within 0.4% above. A zeroed
 * histogram is empty. */
#pragma once

#include <stdint.h>

constexpr int QUANTILES_PRECISION = 7;
constexpr int QUANTILES_BUCKETS = (65 - QUANTILES_PRECISION) << QUANTILES_PRECISION;

constexpr int QUANTILES_PER_OCTAVE = 1 << QUANTILES_PRECISION;

struct quantiles {
    uint64_t weight;
    uint32_t buckets_used;
    uint64_t buckets[QUANTILES_BUCKETS];
};

/* Counts `value` as often as `weight`. */
static inline void quantiles_add(struct quantiles *quantiles, uint64_t value, uint64_t weight)
{
    unsigned dropped_bits =
        63U - QUANTILES_PRECISION - (unsigned)__builtin_clzll(value | QUANTILES_PER_OCTAVE);
    uint32_t bucket = dropped_bits * QUANTILES_PER_OCTAVE + (uint32_t)(value >> dropped_bits);
    quantiles->buckets[bucket] += weight;
    quantiles->weight += weight;
    if (bucket >= quantiles->buckets_used)
        quantiles->buckets_used = bucket + 1;
}

/* The least value that `fraction` of the weight does not exceed. */
uint64_t quantiles_at(const struct quantiles *quantiles, double fraction);

void quantiles_clear(struct quantiles *quantiles);
