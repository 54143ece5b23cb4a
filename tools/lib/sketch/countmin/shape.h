/* The size and the hash functions that all count-min sketches of one stream share.
 *
 * A sketch is `depth` rows of `stride` cells, of which `width` are used. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Rows are padded with zeros to a multiple of this, so that kernels need no remainder loop. */
constexpr int SHAPE_ROW_MULTIPLE = 64;
constexpr int SHAPE_MOST_DEPTH = 32;
constexpr int SHAPE_MOST_WIDTH = 1 << 22;

constexpr double SHAPE_LEAST_EPSILON = 1e-6;
constexpr double SHAPE_LEAST_DELTA = 1e-12;

struct shape {
    double epsilon, delta;
    uint64_t seed;
    uint64_t hash_seed; /* a client's hash is hash_word(key, hash_seed) */
    uint32_t width, depth, stride, unused;
    uint32_t multipliers[SHAPE_MOST_DEPTH][2];
};

struct shape shape_for(double epsilon, double delta, uint64_t seed);

static inline size_t shape_row_start(const struct shape *shape, unsigned row)
{
    return (size_t)row * shape->stride;
}

static inline size_t shape_cell_count(const struct shape *shape)
{
    return shape_row_start(shape, shape->depth);
}

/* Each row mixes both halves of the hash with multipliers of its own. Rows made as low + row * high
 * would let some pairs of clients collide in all of them. */
static inline uint32_t shape_column_of_halves(const struct shape *shape, unsigned row, uint32_t low,
                                              uint32_t high)
{
    uint32_t mixed = low * shape->multipliers[row][0] + high * shape->multipliers[row][1];
    return (uint32_t)((uint64_t)mixed * shape->width >> 32);
}

static inline uint32_t shape_column(const struct shape *shape, unsigned row, uint64_t hash)
{
    return shape_column_of_halves(shape, row, (uint32_t)hash, (uint32_t)(hash >> 32));
}

/* The index of a client's cell in one row. */
static inline size_t shape_cell(const struct shape *shape, unsigned row, uint64_t hash)
{
    return shape_row_start(shape, row) + shape_column(shape, row, hash);
}
