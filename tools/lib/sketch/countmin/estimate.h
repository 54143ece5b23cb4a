/* Takes the collision noise off the row-by-row inner products of two sketches. */
#pragma once

#include "sketch/countmin/shape.h"

/* What the choice of correction needs to know of each side. */
struct moments {
    double total, squares;
};

struct estimate {
    double value;
    double noise; /* about one standard deviation of its error */
};

/* The sum of a vector's squared counts, from the products of its sketch's rows with themselves. */
double estimate_squares(const struct shape *shape, const uint64_t *products, double total);

/* Whether collisions are many and small, so that each row gets close to their known mean. */
bool estimate_noise_is_smooth(const struct shape *shape, struct moments x, struct moments y);

/* For smooth noise: the mean of the rows, less the mean of the noise. */
struct estimate estimate_by_mean(const struct shape *shape, const uint64_t *products,
                                 struct moments x, struct moments y);

/* For any noise: the least product, less the least of `nulls`. Those are the products of x's row r
 * with y's row r + 1, whose hashes are unrelated, so they are noise and nothing else. */
struct estimate estimate_by_null(const struct shape *shape, const uint64_t *products,
                                 const uint64_t *nulls);
