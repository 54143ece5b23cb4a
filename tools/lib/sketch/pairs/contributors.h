/* Names the clients who contribute most to the similarity within a set of servers. A zeroed struct
 * may be used. */
#pragma once

#include "sketch/pairs/findings.h"
#include "sketch/pairs/groups.h"

struct contributors {
    struct count_map requests; /* only to number the clients */
    struct client_sums {
        double requests, shared;
    } *sums;
    size_t capacity;
};

/* A client's part is the sum, over all pairs of the servers, of the product of its two counts.
 * Shares are of the sum of those parts and of the set's unexplained similarity. */
struct top_clients contributors_find(struct contributors *contributors, struct roster *roster,
                                     const struct group_span *servers);

void contributors_free(struct contributors *contributors);
