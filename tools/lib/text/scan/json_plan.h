/* Paths into JSON, worked out beforehand as the places that a search can reach and the steps
 * between them.
 *
 * A path is keys joined by dots, and keys may hold dots themselves; [] after a key takes every
 * element and [N] one. */
#pragma once

#include "base/containers/array.h"

#include <stddef.h>
#include <stdint.h>

constexpr int JSON_MOST_PATHS = 23;

constexpr size_t JSON_ANY_INDEX = SIZE_MAX;

/* Into an object's member or, if `key` is null, an array's element. */
struct json_step {
    const char *key;
    size_t size;          /* of the key, or the element's index */
    uint64_t start, mask; /* the first 8 bytes after a key's opening quote, if it has no escapes */
    uint32_t to;
};

struct json_place {
    const char *rest[JSON_MOST_PATHS];      /* of each path; null if it does not lead this way */
    unsigned ending;                        /* a bit for each path that ends here */
    uint32_t first_key, first_element, end; /* its steps; one with any index comes last */
};

/* Place 0 is the whole object. A zeroed plan has no paths. */
struct json_plan {
    char *paths[JSON_MOST_PATHS];
    unsigned wanted, repeating; /* a bit for each path, and for each that has [] */
    ARRAY(struct json_place) places;
    ARRAY(struct json_step) steps;
};

/* Any of the paths may be null. It is quick if the plan has these paths already. */
void json_plan_set(struct json_plan *plan, const char *const *paths, unsigned count);

void json_plan_free(struct json_plan *plan);
