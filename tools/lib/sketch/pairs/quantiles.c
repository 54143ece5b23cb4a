#include "sketch/pairs/quantiles.h"

#include <string.h>

constexpr int PER_OCTAVE = 1 << QUANTILES_PRECISION;

void quantiles_add(struct quantiles *quantiles, uint64_t value, uint64_t weight)
{
    unsigned dropped_bits =
        63U - QUANTILES_PRECISION - (unsigned)__builtin_clzll(value | PER_OCTAVE);
    uint32_t bucket = dropped_bits * PER_OCTAVE + (uint32_t)(value >> dropped_bits);
    quantiles->buckets[bucket] += weight;
    quantiles->weight += weight;
    if (bucket >= quantiles->buckets_used)
        quantiles->buckets_used = bucket + 1;
}

uint64_t quantiles_at(const struct quantiles *quantiles, double fraction)
{
    uint32_t bucket = 0;
    uint64_t passed = quantiles->buckets[0];
    while ((double)passed < fraction * (double)quantiles->weight)
        passed += quantiles->buckets[++bucket];
    if (bucket < 2 * PER_OCTAVE)
        return bucket;
    unsigned dropped_bits = bucket / PER_OCTAVE - 1;
    return (2 * (uint64_t)(PER_OCTAVE + bucket % PER_OCTAVE) + 1) << (dropped_bits - 1);
}

void quantiles_clear(struct quantiles *quantiles)
{
    memset(quantiles->buckets, 0, quantiles->buckets_used * sizeof *quantiles->buckets);
    quantiles->weight = 0;
    quantiles->buckets_used = 0;
}
