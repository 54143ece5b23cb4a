/* A set of byte strings, numbered from 0 in the order added. A zeroed set is empty. */
#pragma once

#include "base/containers/array.h"
#include "base/containers/buffer.h"
#include "base/containers/key_map.h"

constexpr uint32_t NAMES_ABSENT = UINT32_MAX;

struct names {
    uint32_t count;
    struct buffer text;
    ARRAY(size_t) ends;     /* of each name in `text` */
    struct key_map numbers; /* plus 1, by hash */
};

/* The name's number, or NAMES_ABSENT. */
uint32_t names_find(const struct names *names, struct slice name);

/* The name's number, adding it if it is new. */
uint32_t names_add(struct names *names, struct slice name);

/* Valid until the next name is added. */
static inline struct slice names_get(const struct names *names, uint32_t number)
{
    size_t start = number ? names->ends.items[number - 1] : 0;
    return (struct slice){names->text.data + start, names->ends.items[number] - start};
}

/* Leaves the set empty. */
void names_free(struct names *names);
