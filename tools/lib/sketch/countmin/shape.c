#include "sketch/countmin/shape.h"

#include "base/hash.h"

#include <math.h>

static uint32_t padded(uint32_t cells)
{
    return (cells + SHAPE_ROW_MULTIPLE - 1) / SHAPE_ROW_MULTIPLE * SHAPE_ROW_MULTIPLE;
}

struct shape shape_for(double epsilon, double delta, uint64_t seed)
{
    struct shape shape = {
        .epsilon = epsilon,
        .delta = delta,
        .seed = seed,
        .hash_seed = hash_mix_seed(seed),
        .width = (uint32_t)ceil(M_E / epsilon),
        .depth = (uint32_t)ceil(log(1 / delta)),

    };
    shape.stride = padded(shape.width);
    for (unsigned row = 0; row < shape.depth; row++) {
        uint64_t bits = hash_word(row, hash_mix_seed(shape.hash_seed));
        shape.multipliers[row][0] = (uint32_t)bits | 1;
        shape.multipliers[row][1] = (uint32_t)(bits >> 32) | 1;
    }
    return shape;
}
