/* Names the clients who contribute most to the similarity within a set of servers. A zeroed struct
 * may be used. */
#pragma once

#include "sketch/held/products.h"
#include "sketch/pairs/findings.h"
#include "sketch/pairs/groups.h"

struct client_sums {
    double requests, part;
};

struct contributors {
    ARRAY(struct client_sums) sums; /* by shared client; zeros between uses */
};

/* Inserts by falling share, and by key among equals so that the order of rows does not show. */
void top_clients_rank(struct top_clients *top, struct contributor client);

/* A client's part is the sum, over all pairs of the servers, of the product of its two held counts.
 * Shares are of the sum of those parts, or of the set's similarity if that is more. */
struct top_clients contributors_find(struct contributors *contributors, struct products *products,
                                     const struct group_span *servers);
