#include "sketch/pairs/quantiles.h"

#include <string.h>

uint64_t quantiles_at(const struct quantiles *quantiles, double fraction)
{
    uint32_t bucket = 0;
    uint64_t passed = quantiles->buckets[0];
    while ((double)passed < fraction * (double)quantiles->weight)
        passed += quantiles->buckets[++bucket];
    if (bucket < 2 * QUANTILES_PER_OCTAVE)
        return bucket;
    unsigned dropped_bits = bucket / QUANTILES_PER_OCTAVE - 1;
    return (2 * (uint64_t)(QUANTILES_PER_OCTAVE + bucket % QUANTILES_PER_OCTAVE) + 1)
           << (dropped_bits - 1);
}

void quantiles_clear(struct quantiles *quantiles)
{
    memset(quantiles->buckets, 0, quantiles->buckets_used * sizeof *quantiles->buckets);
    quantiles->weight = 0;
    quantiles->buckets_used = 0;
}
