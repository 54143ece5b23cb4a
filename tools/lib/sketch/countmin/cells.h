/* The inner loops over a sketch's cells, compiled for each instruction set. Lengths in cells are
 * multiples of SHAPE_ROW_MULTIPLE. */
#pragma once

#include "base/cpu.h"
#include "sketch/countmin/shape.h"

/* Products are taken for this many servers against as many others at once, so that each cell
 * loaded is used several times. */
constexpr int TILE = 4;
constexpr int TILE_PAIRS = TILE * TILE;

/* A list is multiplied by this many rows at once. */
constexpr int ACROSS = 128;

/* A cell takes 1, 2 or 4 bytes, as its counts need: moving cells is most of the work of a slide.
 * The smaller sizes leave their top bit clear, so they can be multiplied as signed numbers. */
static inline uint64_t cell_limit(unsigned cell_size)
{
    return UINT64_C(1) << (cell_size == 1 ? 7 : cell_size == 2 ? 15 : 32);
}

static inline unsigned cell_size_for(uint32_t count)
{
    return count < cell_limit(1) ? 1 : count < cell_limit(2) ? 2 : 4;
}

/* As a step, takes one away: counters are unsigned, so adding this undoes adding 1. */
constexpr uint32_t STEP_DOWN = UINT32_MAX;

struct cells_kernel {
    void (*hash)(const struct shape *shape, const uint64_t *keys, size_t count, uint64_t *hashes);

    /* Adds `step` to each key's cell in every hashed row. False if a cell has reached its limit,
     * which loses nothing as long as `count` steps up come to no more than that limit. */
    bool (*update)(const struct shape *shape, void *cells, unsigned cell_size, const uint64_t *keys,
                   size_t count, uint32_t step);

    /* Adds `step` times `other` to `cells`. */
    void (*add)(uint32_t *cells, const uint32_t *other, size_t length, uint32_t step);

    uint32_t (*largest)(const void *cells, unsigned cell_size, size_t length);

    void (*convert)(void *to, unsigned to_size, const void *from, unsigned from_size,
                    size_t length);

    /* The inner product of two rows. With small cells it must be known to fit an int32_t. */
    uint64_t (*product)(const void *x, const void *y, size_t length, unsigned cell_size);

    /* products[i * TILE + j] = product(x[i], y[j]). */
    void (*tile)(const void *const x[TILE], const void *const y[TILE], size_t length,
                 unsigned cell_size, uint64_t products[TILE_PAIRS]);

    /* The products of a list with ACROSS rows, whose cells lie column by column, and the largest of
     * them, which must fit. An entry is 256 times its column, plus its count. */
    uint16_t (*across)(const uint8_t *cells, const uint32_t *entries, size_t count,
                       uint16_t products[ACROSS]);
};

KERNEL_DECLARE(cells_kernel);

static inline const void *cells_from(const void *cells, unsigned cell_size, size_t index)
{
    return (const char *)cells + index * cell_size;
}

ALWAYS_INLINE uint32_t cells_get(const void *cells, unsigned cell_size, size_t index)
{
    if (cell_size == 1)
        return ((const uint8_t *)cells)[index];
    return cell_size == 2 ? ((const uint16_t *)cells)[index] : ((const uint32_t *)cells)[index];
}

ALWAYS_INLINE void cells_set(void *cells, unsigned cell_size, size_t index, uint32_t count)
{
    if (cell_size == 1)
        ((uint8_t *)cells)[index] = (uint8_t)count;
    else if (cell_size == 2)
        ((uint16_t *)cells)[index] = (uint16_t)count;
    else
        ((uint32_t *)cells)[index] = count;
}

/* Returns the new count. */
ALWAYS_INLINE uint32_t cells_step(void *cells, unsigned cell_size, size_t index, uint32_t step)
{
    uint32_t count = cells_get(cells, cell_size, index) + step;
    cells_set(cells, cell_size, index, count);
    return count;
}

/* Calls an inlined function with the cell size, its last argument, as a constant. */
#define WITH_CELL_SIZE(cell_size, function, ...)                                                   \
    ((cell_size) == 1   ? function(__VA_ARGS__, 1)                                                 \
     : (cell_size) == 2 ? function(__VA_ARGS__, 2)                                                 \
                        : function(__VA_ARGS__, 4))
