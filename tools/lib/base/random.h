/* A seeded stream of random numbers: the hashes of 0, 1, 2 and so on. */
#pragma once

#include "base/hash.h"

struct random {
    uint64_t seed, drawn;
};

static inline struct random random_from_seed(uint64_t seed)
{
    return (struct random){.seed = hash_mix_seed(seed)};
}

static inline uint64_t random_next(struct random *random)
{
    return hash_word(random->drawn++ * UINT64_C(0x9E3779B97F4A7C15), random->seed);
}

/* Uniform from 0 to bound - 1. */
static inline uint64_t random_below(struct random *random, uint64_t bound)
{
    return hash_scale(random_next(random), bound);
}

/* Uniform between 0 and 1, and never either. */
static inline double random_fraction(struct random *random)
{
    return ((double)(random_next(random) >> 12) + 0.5) * 0x1p-52;
}
