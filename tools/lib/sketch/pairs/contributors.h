/* Names the clients who contribute most to the similarity within a set of servers. A zeroed struct
 * may be used. */
#pragma once

#include "sketch/pairs/groups.h"
#include "sketch/pairs/pairs.h"

struct blame {
    struct tally requests; /* only to number the clients */
    struct client_sums {
        double requests, shared;
    } *sums;
    size_t capacity;
};

/* A client's part is the sum, over all pairs of the servers, of the product of its two counts.
 * Shares are of the sum of those parts and of the set's unexplained similarity. */
struct culprits blame_clients(struct blame *blame, struct roster *roster,
                              const struct group_span *servers);

void blame_free(struct blame *blame);
