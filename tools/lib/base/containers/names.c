#include "base/containers/names.h"

#include "base/hash.h"

struct names_slot {
    uint32_t hash;
    uint32_t ordinal; /* the name's number plus 1; 0 in a free slot */
};

/* The slot that holds the name, or the free one where it belongs. */
static inline struct names_slot *find_slot(const struct names *names, struct slice name,
                                           uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct names_slot *slot = &names->slots[at & (names->slot_count - 1)];
        if (!slot->ordinal ||
            (slot->hash == hash && slice_equals(names_get(names, slot->ordinal - 1), name)))
            return slot;
    }
}

static void enlarge(struct names *names)
{
    struct names_slot *old = names->slots;
    size_t old_count = names->slot_count;
    names->slot_count = old_count ? 2 * old_count : 64;
    names->slots = memory_zeroed(names->slot_count, sizeof *old);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].ordinal)
            *find_slot(names, names_get(names, old[i].ordinal - 1), old[i].hash) = old[i];
    memory_free(old);
}

uint32_t names_find(const struct names *names, struct slice name)
{
    if (!names->count)
        return NAMES_ABSENT;
    return find_slot(names, name, (uint32_t)hash_bytes(name, 0))->ordinal - 1;
}

uint32_t names_add(struct names *names, struct slice name)
{
    if ((size_t)names->count * 4 >= names->slot_count)
        enlarge(names);
    uint32_t hash = (uint32_t)hash_bytes(name, 0);
    struct names_slot *slot = find_slot(names, name, hash);
    if (!slot->ordinal) {
        MEMORY_RESERVE(names->ends, names->ends_capacity, (size_t)names->count + 1);
        buffer_add_slice(&names->text, name);
        names->ends[names->count++] = names->text.size;
        *slot = (struct names_slot){hash, names->count};
    }
    return slot->ordinal - 1;
}

void names_free(struct names *names)
{
    buffer_free(&names->text);
    memory_free(names->ends);
    memory_free(names->slots);
    *names = (struct names){};
}
