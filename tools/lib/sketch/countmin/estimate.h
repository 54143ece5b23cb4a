/* Takes the collision noise off the row-by-row inner products of two sketches. */
#pragma once

#include "sketch/countmin/sketches.h"

/* A sketch, with what the choice of correction needs to know of it. */
struct estimated {
    struct sketch *sketch;
    double squares; /* of its counts */
};

struct estimate {
    double value;
    double noise;     /* about one standard deviation of its error */
    double low, high; /* all but certain bounds */
};

struct estimated estimate_squares(struct sketches *sketches, struct sketch *sketch);

struct estimate estimate_product(struct sketches *sketches, struct estimated x, struct estimated y);
