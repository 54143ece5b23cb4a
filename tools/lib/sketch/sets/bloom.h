/* A Bloom filter over 64-bit hashes of keys. It is either of a fixed shape, or grows by adding
 * layers, each larger and stricter than the last, so that their error rates sum to under its own.
 */
#pragma once

#include "sketch/sets/bloom_layer.h"

constexpr int BLOOM_MOST_LAYERS = 64;

constexpr uint64_t BLOOM_MOST_BITS = UINT64_C(1) << 46;

struct bloom_parameters {
    uint64_t seed;
    double error;          /* promised, or for a fixed shape the rate past which it is overfull */
    uint64_t capacity;     /* of the first layer; 0 for a fixed shape */
    uint64_t bits, hashes; /* of a fixed shape; otherwise 0 */
};

struct bloom {
    struct bloom_parameters parameters;
    uint32_t layer_count;
    struct bloom_layer layers[BLOOM_MOST_LAYERS]; /* keys are added to the last */
};

/* Makes an empty filter. */
void bloom_start(struct bloom *bloom, const struct bloom_parameters *parameters);

/* Gives a layer of known shape its bits, all 0. */
void bloom_allocate(struct bloom_layer *layer);

/* Adds the next layer. */
bool bloom_grow(struct bloom *bloom);

/* Estimates a layer's keys from bits that were set some other way. */
void bloom_recount(struct bloom_layer *layer);

void bloom_free(struct bloom *bloom);

/* Sets found[i] if the filter may hold hashes[i]. */
void bloom_find(const struct bloom *bloom, const uint64_t *hashes, size_t count, bool *found);

/* Adds the keys in order. Sets found[i] if the filter seemed to hold hashes[i] already. */
bool bloom_add(struct bloom *bloom, const uint64_t *hashes, size_t count, bool *found);

struct bloom_census {
    uint64_t bits, bits_set;
    double keys;            /* estimated from the bits */
    double false_positives; /* the chance now that a key never added seems present */
};

struct bloom_census bloom_census(const struct bloom *bloom);

/* The keys past which a fixed shape is expected to be overfull. */
double bloom_fixed_capacity(const struct bloom_parameters *parameters);

/* Fails with the first parameter that differs. The functions below need two filters that match. */
[[nodiscard]] bool bloom_match(const struct bloom_parameters *a, const struct bloom_parameters *b);

/* Adds every key of `other`, and takes over or frees its bits. */
bool bloom_unite(struct bloom *bloom, struct bloom *other);

/* Whether each layer of `other` lies within one of `bloom`. That proves that `bloom` holds all its
 * keys. The converse holds only if `bloom` and `other` have one layer each. */
bool bloom_covers(const struct bloom *bloom, const struct bloom *other);
