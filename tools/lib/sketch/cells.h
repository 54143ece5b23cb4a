/* The inner loops over a sketch's cells, compiled for each instruction set. Lengths in cells are
 * multiples of SHAPE_ROW_MULTIPLE. */
#pragma once

#include "base/cpu.h"
#include "sketch/shape.h"

#include <stdbool.h>

/* Products are taken for this many servers against as many others at once, so that each cell
 * loaded is used several times. */
enum { TILE = 4, TILE_PAIRS = TILE * TILE };

/* Cells are counted as uint32_t. They are published as uint16_t when every one is under this,
 * and no sum of products can pass INT32_MAX. */
enum { NARROW_CELL_LIMIT = 1 << 15 };

/* As a step, takes one away: counters are unsigned, so adding this undoes adding 1. */
#define STEP_DOWN UINT32_MAX

struct cells_kernel {
    void (*hash)(const struct shape *shape, const uint64_t *keys, size_t count, uint64_t *hashes);

    /* Adds `step` to each key's cell in every hashed row. */
    void (*update)(const struct shape *shape, uint32_t *cells, const uint64_t *keys, size_t count,
                   uint32_t step);

    /* Adds `step` times `other` to `cells`. */
    void (*add)(uint32_t *cells, const uint32_t *other, size_t length, uint32_t step);

    uint32_t (*largest)(const uint32_t *cells, size_t length);

    void (*narrow)(uint16_t *narrowed, const uint32_t *cells, size_t length);

    /* The inner product of two rows of cells of `cell_size` bytes. */
    uint64_t (*product)(const void *x, const void *y, size_t length, unsigned cell_size);

    /* products[i * TILE + j] = product(x[i], y[j]). */
    void (*tile)(const void *const x[TILE], const void *const y[TILE], size_t length,
                 unsigned cell_size, uint64_t products[TILE_PAIRS]);
};

KERNEL_DECLARE(cells_kernel);

static inline const void *cells_from(const void *cells, unsigned cell_size, size_t index)
{
    return (const char *)cells + index * cell_size;
}

static inline uint32_t cells_get(const void *cells, unsigned cell_size, size_t index)
{
    return cell_size == 2 ? ((const uint16_t *)cells)[index] : ((const uint32_t *)cells)[index];
}
