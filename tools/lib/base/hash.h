/* Hashing, all of it XXH3, whose output has been frozen since xxHash 0.8.0. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

#define XXH_INLINE_ALL
#define XXH_FORCE_MEMORY_ACCESS 0 /* memcpy; the default on Arm casts, against aliasing rules */
#ifdef KERNEL_AVX2
#define XXH_VECTOR XXH_SSE2 /* with its AVX2 code comes a pragma that stops GCC inlining it */
#endif
#include <xxhash.h>

static_assert(XXH_VERSION_NUMBER >= 800, "XXH3 is stable from xxHash 0.8.0");
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "every format is little-endian");

static inline uint64_t hash_bytes(struct slice bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

static inline uint64_t hash_word(uint64_t word, uint64_t seed)
{
    /* XXH3 reads the halves apart, and given them so, GCC can vectorise a loop of this. */
    uint32_t halves[] = {(uint32_t)word, (uint32_t)(word >> 32)};
    return XXH3_64bits_withSeed(halves, sizeof halves, seed);
}

/* Turns a user's seed into one to hash with: XXH3's seeds 0, 1, 2 are related on short keys. */
static inline uint64_t hash_mix_seed(uint64_t seed)
{
    return hash_word(seed, 0);
}

/* For tables in memory only. Its high bits depend on all of the key's. */
static inline uint64_t hash_quickly(uint64_t key)
{
    key *= UINT64_C(0x9E3779B97F4A7C15);
    return (key ^ key >> 32) * UINT64_C(0xD6E8FEB86659FD93);
}

/* From 0 to range - 1, by the hash's high bits. */
static inline uint64_t hash_scale(uint64_t hash, uint64_t range)
{
    return (uint64_t)((__uint128_t)hash * range >> 64);
}
