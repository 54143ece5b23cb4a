/* One array of bits in a Bloom filter, and the loops over it, compiled for each instruction set.
 *
 * In a blocked layer a key's bits all lie in one block of 512, so it costs one cache miss. In a
 * classic layer they lie anywhere. cms-filter(5) gives both rules. */
#pragma once

#include "base/cpu.h"
#include "base/hash.h"

#include <stddef.h>
#include <stdint.h>

constexpr int BLOOM_BLOCK_BITS = 512;
constexpr int BLOOM_BLOCK_WORDS = 8;
constexpr int BLOOM_MOST_HASHES = 64;

struct bloom_layer {
    uint64_t bits;
    uint64_t keys, capacity; /* that changed it, and that it was sized for */
    uint32_t hashes;
    uint32_t level; /* 0 for a filter's first size, and one more for each growth */
    bool classic;
    uint64_t *words;
};

/* In whole blocks. */
static inline size_t bloom_layer_words(const struct bloom_layer *layer)
{
    return (layer->bits + BLOOM_BLOCK_BITS - 1) / BLOOM_BLOCK_BITS * BLOOM_BLOCK_WORDS;
}

static inline size_t bloom_layer_bytes(const struct bloom_layer *layer)
{
    return bloom_layer_words(layer) * sizeof *layer->words;
}

/* Further bits from a key's one hash. They differ from level to level. */
static inline uint64_t bloom_remix(const struct bloom_layer *layer, uint64_t hash, uint32_t round)
{
    uint64_t salt =
        (layer->level * BLOOM_MOST_HASHES + round + UINT64_C(1)) * UINT64_C(0x9E3779B97F4A7C15);
    __uint128_t product =
        (__uint128_t)(hash ^ salt) * ((hash >> 32 | hash << 32) ^ UINT64_C(0xD6E8FEB86659FD93));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The word of probe number `probe`: one for each hash in a classic layer, and one in all otherwise,
 * which is the first of the block. */
static inline size_t bloom_probe_word(const struct bloom_layer *layer, uint64_t hash,
                                      uint32_t probe)
{
    return layer->classic ? hash_scale(bloom_remix(layer, hash, probe), layer->bits) / 64
                          : hash_scale(hash, layer->bits / BLOOM_BLOCK_BITS) * BLOOM_BLOCK_WORDS;
}

struct bloom_kernel {
    /* Sets found[i] if the layer may hold hashes[i], and otherwise leaves it. */
    void (*find)(const struct bloom_layer *layer, const uint64_t *hashes, size_t count,
                 bool *found);

    /* Adds each key that is not `found`, and sets found[i] if that changed nothing. Stops once the
     * layer has reached its capacity, and returns how many it got through. */
    size_t (*add)(struct bloom_layer *layer, const uint64_t *hashes, size_t count, bool *found);

    uint64_t (*bits_set)(const uint64_t *words, size_t count);
};

KERNEL_DECLARE(bloom_kernel);
