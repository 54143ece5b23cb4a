/* Finds the clients that reached many servers. One that calls once on each adds almost nothing to a
 * similarity, so a sweep shows only here. A zeroed struct may be used. */
#pragma once

#include "sketch/held/replica.h"
#include "sketch/pairs/findings.h"

struct reach {
    ARRAY(struct wide_client) clients;
};

/* Fills in that part of the findings, which lasts until the next call. */
void reach_find(struct reach *reach, const struct pair_query *query, const struct replica *replica,
                struct findings *findings);
