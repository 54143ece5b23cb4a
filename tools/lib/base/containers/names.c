#include "base/containers/names.h"

/* Two names with one hash are all but unknown, and the later then goes by the next hash. */
static inline uint32_t find(const struct names *names, struct slice name, uint64_t *hash)
{
    for (*hash = hash_bytes(name, 0);; ++*hash) {
        uint32_t number = (uint32_t)key_map_get(&names->numbers, *hash) - 1;
        if (number == NAMES_ABSENT || slice_equals(names_get(names, number), name))
            return number;
    }
}

uint32_t names_find(const struct names *names, struct slice name)
{
    return find(names, name, &(uint64_t){});
}

uint32_t names_add(struct names *names, struct slice name)
{
    uint64_t hash;
    uint32_t number = find(names, name, &hash);
    if (number != NAMES_ABSENT)
        return number;
    buffer_add_slice(&names->text, name);
    array_add(&names->ends, names->text.size);
    *key_map_at(&names->numbers, hash) = ++names->count;
    return names->count - 1;
}

void names_free(struct names *names)
{
    buffer_free(&names->text);
    array_free(&names->ends);
    key_map_free(&names->numbers);
    names->count = 0;
}
