/* Plain loops in forms that compilers vectorise, so one source serves every instruction set. */
#include "sketch/countmin/cells.h"

#include "base/hash.h"

#ifdef KERNEL_AVX2
#include <immintrin.h>
#endif

constexpr int CHUNK = 512;
constexpr int LANES = 16;

/* It goes row after row, so that one row at a time is in the L1 cache. */
ALWAYS_INLINE uint32_t update_chunk(const struct shape *shape, void *restrict cells,
                                    const struct count *restrict counts, size_t count,
                                    uint32_t step, unsigned cell_size)
{
    alignas(64) uint32_t low[CHUNK + LANES];
    alignas(64) uint32_t high[CHUNK + LANES];
    alignas(64) uint32_t steps[CHUNK];
    alignas(64) uint32_t indexes[SHAPE_MOST_DEPTH][CHUNK + LANES];
    uint64_t seed = shape->hash_seed;
#if !defined __AVX512F__ && !defined __clang__
#pragma GCC novector /* which has no 64-bit multiplication to gain by */
#endif
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = hash_word(counts[i].key, seed);
        low[i] = (uint32_t)bits;
        high[i] = (uint32_t)(bits >> 32);
        steps[i] = step * counts[i].requests;
    }
    memset(low + count, 0, LANES * sizeof *low);
    memset(high + count, 0, LANES * sizeof *high);
    size_t whole_vectors = (count + LANES - 1) & ~(size_t)(LANES - 1);
    unsigned depth = shape->depth;
    for (unsigned row = 0; row < depth; row++)
        for (size_t i = 0; i < whole_vectors; i++)
            indexes[row][i] =
                row * shape->stride + shape_column_of_halves(shape, row, low[i], high[i]);
    uint32_t bits_seen = 0;
    for (unsigned row = 0; row < depth; row++) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            bits_seen |= cells_step(cells, cell_size, indexes[row][i], steps[i]);
    }
    return bits_seen;
}

static uint32_t update(const struct shape *shape, void *cells, unsigned cell_size,
                       struct count_span counts, uint32_t step)
{
    uint32_t bits_seen = 0;
    for (size_t done = 0; done < counts.count; done += CHUNK) {
        size_t part = counts.count - done < CHUNK ? counts.count - done : CHUNK;
        bits_seen |=
            WITH_CELL_SIZE(cell_size, update_chunk, shape, cells, counts.items + done, part, step);
    }
    return bits_seen;
}

/* Tells the compiler that a loop has no remainder. */
ALWAYS_INLINE size_t whole_rows(size_t length)
{
    return length & ~(size_t)(SHAPE_ROW_MULTIPLE - 1);
}

ALWAYS_INLINE void add_from(uint32_t *restrict cells, const void *restrict other, size_t length,
                            uint32_t step, unsigned other_size)
{
    for (size_t i = 0; i < whole_rows(length); i++)
        cells[i] += step * cells_get(other, other_size, i);
}

static void add(uint32_t *cells, const void *other, unsigned other_size, size_t length,
                uint32_t step)
{
    WITH_CELL_SIZE(other_size, add_from, cells, other, length, step);
}

ALWAYS_INLINE uint32_t largest_of(const void *cells, size_t length, unsigned cell_size)
{
    uint32_t most = 0;
    for (size_t i = 0; i < whole_rows(length); i++)
        most = cells_get(cells, cell_size, i) > most ? cells_get(cells, cell_size, i) : most;
    return most;
}

static uint32_t largest(const void *cells, unsigned cell_size, size_t length)
{
    return WITH_CELL_SIZE(cell_size, largest_of, cells, length);
}

ALWAYS_INLINE void convert_between(void *restrict to, const void *restrict from, size_t length,
                                   unsigned to_size, unsigned from_size)
{
    for (size_t i = 0; i < whole_rows(length); i++)
        cells_set(to, to_size, i, cells_get(from, from_size, i));
}

ALWAYS_INLINE void convert_to(void *to, const void *from, unsigned from_size, size_t length,
                              unsigned to_size)
{
    WITH_CELL_SIZE(from_size, convert_between, to, from, length, to_size);
}

static void convert(void *to, unsigned to_size, const void *from, unsigned from_size, size_t length)
{
    WITH_CELL_SIZE(to_size, convert_to, to, from, from_size, length);
}

/* Defines name(x, y, length, products), which multiplies `rows` of x by `columns` of y. */
#define DEFINE_BLOCK(name, x_type, y_type, sum_type, rows, columns)                                \
    static void name(const void *const *x, const void *const *y, size_t length,                    \
                     uint64_t *products)                                                           \
    {                                                                                              \
        sum_type sums[rows][columns] = {};                                                         \
        for (size_t at = 0; at < whole_rows(length); at++)                                         \
            for (int i = 0; i < (rows); i++)                                                       \
                for (int j = 0; j < (columns); j++)                                                \
                    sums[i][j] +=                                                                  \
                        (sum_type)((const x_type *)x[i])[at] * ((const y_type *)y[j])[at];         \
        for (int i = 0; i < (rows); i++)                                                           \
            for (int j = 0; j < (columns); j++)                                                    \
                products[i * TILE + j] = (uint64_t)sums[i][j];                                     \
    }

/* As many sums as the vector registers hold. */
#ifdef __AVX512F__
constexpr int BLOCK_ROWS = 4;
#else
constexpr int BLOCK_ROWS = 2;
#endif

/* Processors multiply unsigned bytes by signed ones. AVX2 adds two such products in 16 bits, which
 * a compiler cannot know to be enough. */
#ifdef KERNEL_AVX2
ALWAYS_INLINE void block_of_bytes(const void *const *x, const void *const *y, size_t length,
                                  uint64_t *products, int rows, int columns)
{
    __v8si sums[BLOCK_ROWS][TILE] = {};
    for (size_t at = 0; at < length / sizeof(__m256i); at++)
        for (int i = 0; i < rows; i++)
            for (int j = 0; j < columns; j++)
                sums[i][j] +=
                    (__v8si)_mm256_madd_epi16(_mm256_maddubs_epi16(((const __m256i_u *)x[i])[at],
                                                                   ((const __m256i_u *)y[j])[at]),
                                              _mm256_set1_epi16(1));
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < columns; j++) {
            int32_t sum = 0;
            for (int lane = 0; lane < 8; lane++)
                sum += sums[i][j][lane];
            products[i * TILE + j] = (uint64_t)sum;
        }
    }
}

static void pair_of_1(const void *const *x, const void *const *y, size_t length, uint64_t *products)
{
    block_of_bytes(x, y, length, products, 1, 1);
}

static void block_of_1(const void *const *x, const void *const *y, size_t length,
                       uint64_t *products)
{
    block_of_bytes(x, y, length, products, BLOCK_ROWS, TILE);
}
#else
DEFINE_BLOCK(pair_of_1, uint8_t, int8_t, int32_t, 1, 1)
DEFINE_BLOCK(block_of_1, uint8_t, int8_t, int32_t, BLOCK_ROWS, TILE)
#endif
DEFINE_BLOCK(pair_of_2, int16_t, int16_t, int32_t, 1, 1)
DEFINE_BLOCK(pair_of_4, uint32_t, uint32_t, uint64_t, 1, 1)
DEFINE_BLOCK(block_of_2, int16_t, int16_t, int32_t, BLOCK_ROWS, TILE)
DEFINE_BLOCK(block_of_4, uint32_t, uint32_t, uint64_t, BLOCK_ROWS, TILE)

static uint64_t product(const void *x, const void *y, size_t length, unsigned cell_size)
{
    uint64_t sum;
    (cell_size == 1 ? pair_of_1 : cell_size == 2 ? pair_of_2 : pair_of_4)(&x, &y, length, &sum);
    return sum;
}

static void tile(const void *const x[TILE], const void *const y[TILE], size_t length,
                 unsigned cell_size, uint64_t products[TILE_PAIRS])
{
    for (size_t i = 0; i < TILE; i += BLOCK_ROWS)
        (cell_size == 1   ? block_of_1
         : cell_size == 2 ? block_of_2
                          : block_of_4)(x + i, y, length, products + i * TILE);
}

static void add_scaled(uint64_t *restrict sums, const uint32_t *restrict counts, size_t length,
                       uint32_t factor, bool subtract)
{
    for (size_t i = 0; !subtract && i < length; i++)
        sums[i] += (uint64_t)factor * counts[i];
    for (size_t i = 0; subtract && i < length; i++)
        sums[i] -= (uint64_t)factor * counts[i];
}

const struct cells_kernel KERNEL_NAME(cells_kernel) = {update,  add,  largest,   convert,
                                                       product, tile, add_scaled};
