/* The lines of one log nearly always have the same keys in the same order. A shape is the text that
 * stands between a line's values, up to the last that is wanted, so that other lines can be read by
 * comparing. Past that they need only the same number of braces. */
#pragma once

#include "base/slice.h"
#include "text/scan/json.h"

constexpr size_t JSON_SHAPE_STEPS = 64;
constexpr size_t JSON_SHAPE_TEXT = 32;

struct json_shape {
    size_t step_count; /* 0 if none has been learnt */
    char follower;     /* the byte after the first that ends the last value, if that is a quote */
    size_t braces;     /* that open, in the whole line */
    struct json_shape_step {
        char text[JSON_SHAPE_TEXT];
        uint32_t size;
        char end;       /* of the value that follows the text, or 0 if none does */
        unsigned paths; /* a bit for each that leads to that value */
    } steps[JSON_SHAPE_STEPS];
};

/* Learns from a whole object, in which each of the `wanted` paths was `found`. It may leave no
 * shape. */
void json_shape_learn(struct json_shape *shape, struct slice line, const struct json_values *found,
                      unsigned wanted);
