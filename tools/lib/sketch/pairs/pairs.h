/* Finds the pairs of servers that share their clients, as a window changes.
 *
 * The sketches bound, and held counts decide: `at_most` comes from the one, and `pairs` from the
 * other. */
#pragma once

#include "sketch/held/replica.h"
#include "sketch/pairs/findings.h"

struct pair_finder;

/* With no shape there are no sketches, and every count must be held. */
struct pair_finder *pairs_create(const struct pair_query *query, const struct shape *shape);
void pairs_destroy(struct pair_finder *finder);

/* Takes in every snapshot in turn, from a whole one on. Fails if it is damaged. */
[[nodiscard]] bool pairs_apply(struct pair_finder *finder, const struct snapshot *snapshot);

/* The findings last until the next call. */
const struct findings *pairs_find(struct pair_finder *finder);

/* The pair at a place in the list of those findings, the strongest first. It is worked out now,
 * since a list may be long. */
struct listed_pair pairs_listed(struct pair_finder *finder, size_t place);

uint64_t pairs_similarity(const struct pair_finder *finder, size_t place);

/* After findings with no threshold: counts and groups the listed pairs that reach `tau`. */
const struct findings *pairs_group_listed(struct pair_finder *finder, double tau);

/* The window as the finder has it. */
struct replica *pairs_replica(struct pair_finder *finder);

/* One pair's figures and their noise, in place of pairs_find. */
struct listed_pair pairs_describe(struct pair_finder *finder, uint32_t x, uint32_t y,
                                  double *noise);
