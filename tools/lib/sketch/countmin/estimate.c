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

double estimate_squares(const struct shape *shape, const uint64_t *products, double total)
{
    return clamp(unbiased_mean(shape, products, total * total), total,
                 (double)least_of(products, shape->depth));
}

bool estimate_noise_is_smooth(const struct shape *shape, struct moments x, struct moments y)
{
    double mean = x.total * y.total / shape->width;
    double variance = x.squares * y.squares / shape->width;
    return shape->depth == 1 || 4 * variance <= mean * mean;
}

struct estimate estimate_by_mean(const struct shape *shape, const uint64_t *products,
                                 struct moments x, struct moments y)
{
    double value = clamp(unbiased_mean(shape, products, x.total * y.total), 0,
                         (double)least_of(products, shape->depth));
    double variance = (x.squares * y.squares + value * value) / shape->width / shape->depth;
    return (struct estimate){value, sqrt(variance)};
}

struct estimate estimate_by_null(const struct shape *shape, const uint64_t *products,
                                 const uint64_t *nulls)
{
    uint64_t least = UINT64_MAX;
    uint64_t second = UINT64_MAX;
    for (unsigned row = 0; row < shape->depth; row++) {
        uint64_t larger = nulls[row] > least ? nulls[row] : least;
        least = nulls[row] < least ? nulls[row] : least;
        second = larger < second ? larger : second;
    }
    double textbook = (double)least_of(products, shape->depth);
    return (struct estimate){clamp(textbook - (double)least, 0, textbook),
                             clamp((double)(second - least), 0, textbook)};
}
