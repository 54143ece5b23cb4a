/* Finds the pairs of servers that share their clients, in one snapshot after another. */
#pragma once

#include "sketch/countmin/snapshot.h"
#include "sketch/pairs/findings.h"

struct pair_finder;

struct pair_finder *pairs_create(const struct pair_query *query);
void pairs_destroy(struct pair_finder *finder);

/* The findings point into the snapshot, and last until the next call. Every snapshot given to one
 * finder has the same shape. */
const struct findings *pairs_find(struct pair_finder *finder, const struct snapshot *snapshot);
