/* Keeps, for each of the strongest pairs or clients of a run, its field in the result line where it
 * was at its strongest. Set `length` in a zeroed struct to start. */
#pragma once

#include "base/containers/array.h"
#include "base/containers/buffer.h"
#include "base/containers/key_map.h"

struct peaks {
    size_t length;
    ARRAY(struct peak) kept;
    struct key_map places; /* 1 + the place among those, by key */
    uint64_t offered, least;
};

/* The field's value starts with `name_count` names, which tell one thing from another. */
void peaks_offer(struct peaks *peaks, struct slice value, int name_count, uint64_t strength);

/* Appends each after `prefix`, the strongest first, and leaves the struct empty. */
void peaks_take(struct peaks *peaks, struct buffer *out, const char *prefix);
