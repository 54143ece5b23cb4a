#include "sketch/countmin/estimate.h"

#include <math.h>

static uint64_t least_of(const uint64_t *products, unsigned count)
{
    uint64_t least = UINT64_MAX;
    for (unsigned row = 0; row < count; row++)
        least = products[row] < least ? products[row] : least;
    return least;
}

static double clamp(double value, double low, double high)
{
    value = value < high ? value : high;
    return value > low ? value : low;
}

/* A row's product is expected to be sim + (|X||Y| - sim) / width. */
static double unbiased_mean(const struct shape *shape, const uint64_t *products, double totals)
{
    double sum = 0;
    for (unsigned row = 0; row < shape->depth; row++)
        sum += (double)products[row];
    return (sum / shape->depth * shape->width - totals) / (shape->width - 1);
}

/* Multiplies each row r of x by row r + shift of y. */
static void multiply(struct sketches *sketches, struct sketch *x, struct sketch *y, unsigned shift,
                     uint64_t *products)
{
    unsigned depth = sketches->shape->depth;
    for (unsigned row = 0; row < depth; row++)
        products[row] = sketches_product(sketches, x, row, y, (row + shift) % depth);
}

struct estimated estimate_squares(struct sketches *sketches, struct sketch *sketch)
{
    const struct shape *shape = sketches->shape;
    uint64_t products[SHAPE_MOST_DEPTH];
    double total = sketch->total;
    multiply(sketches, sketch, sketch, 0, products);
    return (struct estimated){sketch, clamp(unbiased_mean(shape, products, total * total), total,
                                            (double)least_of(products, shape->depth))};
}

/* For any noise: the least product, less the least of the products of x's row r with y's row r + 1,
 * whose hashes are unrelated, so that they are noise and nothing else. */
static struct estimate by_null(const struct shape *shape, double textbook, const uint64_t *nulls)
{
    uint64_t least = UINT64_MAX;
    uint64_t second = UINT64_MAX;
    for (unsigned row = 0; row < shape->depth; row++) {
        uint64_t larger = nulls[row] > least ? nulls[row] : least;
        least = nulls[row] < least ? nulls[row] : least;
        second = larger < second ? larger : second;
    }
    return (struct estimate){clamp(textbook - (double)least, 0, textbook),
                             clamp((double)(second - least), 0, textbook), 0, textbook};
}

struct estimate estimate_product(struct sketches *sketches, struct estimated x, struct estimated y)
{
    constexpr double deviations = 4;
    const struct shape *shape = sketches->shape;
    uint64_t products[SHAPE_MOST_DEPTH];
    multiply(sketches, x.sketch, y.sketch, 0, products);
    double textbook = (double)least_of(products, shape->depth);
    double totals = (double)x.sketch->total * y.sketch->total;
    double variance = x.squares * y.squares / shape->width;
    /* Where collisions are many and small, each row gets close to their known mean. */
    if (shape->depth > 1 && 4 * variance > totals / shape->width * totals / shape->width) {
        multiply(sketches, x.sketch, y.sketch, 1, products);
        return by_null(shape, textbook, products);
    }
    double value = clamp(unbiased_mean(shape, products, totals), 0, textbook);
    double noise = sqrt((variance + value * value / shape->width) / shape->depth);
    return (struct estimate){value, noise, fmax(value - deviations * noise, 0),
                             fmin(value + deviations * noise, textbook)};
}
