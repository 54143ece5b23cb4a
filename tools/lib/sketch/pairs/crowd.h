/* Row 0's products among many sparse servers with small counts.
 *
 * Where most such pairs share a column, an index of columns has to visit each collision in turn.
 * Here a block of servers is laid out as cells, side by side, and a later server's list is
 * multiplied by all of them at once. A zeroed crowd may be loaded. */
#pragma once

#include "sketch/pairs/candidates.h"

struct crowd {
    uint32_t first;    /* the crowd is the roster's members from this one on, and may be empty */
    uint32_t *entries; /* as cells_kernel's across takes them */
    size_t *starts;    /* of each member's entries, by its place in the crowd */
    uint8_t (*cells)[ACROSS];
    size_t entry_capacity, start_capacity;

    /* The outcome of crowd_multiply. */
    uint32_t block;
    struct crowd_products {
        uint16_t with[ACROSS]; /* each member of the block */
        uint32_t member;
    } *found;
    size_t found_count, found_capacity;
};

/* Gathers the crowd, if there is one that makes this the quicker way. */
void crowd_load(struct crowd *crowd, const struct roster *roster);

/* Multiplies the ACROSS members from `block` on by every member after `block`. Those with no
 * product of `least` or more are left out. */
void crowd_multiply(struct crowd *crowd, const struct roster *roster, uint32_t block,
                    uint64_t least);

void crowd_free(struct crowd *crowd);
