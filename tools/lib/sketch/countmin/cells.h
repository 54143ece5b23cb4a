/* A sketch's cells, and the inner loops over them, which are compiled for each instruction set.
 * Lengths in cells are multiples of SHAPE_ROW_MULTIPLE. */
#pragma once

#include "base/cpu.h"
#include "sketch/countmin/counts.h"
#include "sketch/countmin/shape.h"

/* Products are taken for this many servers against as many others at once, so that each cell
 * loaded is used several times. */
constexpr int TILE = 4;
constexpr int TILE_PAIRS = TILE * TILE;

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

/* Zeroed, it is a sketch that has no cells yet. */
struct cells {
    void *data;
    unsigned size;    /* of a cell */
    uint32_t ceiling; /* no cell is above this */
    uint32_t total;   /* requests; fitting 32 bits keeps every inner product within 64 */
};

/* Converts the cells to another size, which must hold them, or makes them if there are none. */
void cells_resize(struct cells *cells, const struct shape *shape, unsigned size);

/* Lowers the ceiling to the largest cell. */
void cells_measure(struct cells *cells, const struct shape *shape);

/* Makes the cells as small as their counts allow. */
void cells_shrink(struct cells *cells, const struct shape *shape);

/* Adds the counts, or takes them away if they are leaving. Cells widen as they need to. */
void cells_count(struct cells *cells, const struct shape *shape, struct count_span counts);

/* Adds `step` times another sketch. */
void cells_add(struct cells *cells, const struct shape *shape, const struct cells *other,
               uint32_t step);

void cells_free(struct cells *cells);

struct cells_kernel {
    /* Adds `step` times each count to its cell in every row. Returns the bits of all the sums, some
     * of which may not have fitted. The opposite step undoes it even so. */
    uint32_t (*update)(const struct shape *shape, void *cells, unsigned cell_size,
                       struct count_span counts, uint32_t step);

    /* Adds `step` times `other` to `cells`. */
    void (*add)(uint32_t *cells, const void *other, unsigned other_size, size_t length,
                uint32_t step);

    uint32_t (*largest)(const void *cells, unsigned cell_size, size_t length);

    void (*convert)(void *to, unsigned to_size, const void *from, unsigned from_size,
                    size_t length);

    /* The inner product of two rows. With small cells it must be known to fit an int32_t. */
    uint64_t (*product)(const void *x, const void *y, size_t length, unsigned cell_size);

    /* products[i * TILE + j] = product(x[i], y[j]). */
    void (*tile)(const void *const x[TILE], const void *const y[TILE], size_t length,
                 unsigned cell_size, uint64_t products[TILE_PAIRS]);

    /* Adds `factor` times the counts to the sums, or takes that away. The length may be any. */
    void (*add_scaled)(uint64_t *sums, const uint32_t *counts, size_t length, uint32_t factor,
                       bool subtract);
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
