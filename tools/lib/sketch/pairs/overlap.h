/* How many distinct clients two servers have in common, and what part of all their clients that is.
 * A zeroed struct may be used. */
#pragma once

#include "sketch/held/products.h"
#include "sketch/held/replica.h"
#include "sketch/pairs/threshold.h"

/* Clients in common, as far as held counts go. */
struct held_overlap {
    uint32_t held, by_chance; /* the second are among the first */
};

/* One server's clients in common with each of the others. */
struct overlap_row {
    ARRAY(struct held_overlap) with;
    struct posting_span filled_from;
};

struct overlap {
    struct estimate shared, sizes; /* the second is the sum of the two servers' clients */
};

void overlap_fill_row(struct overlap_row *row, struct products *products, uint32_t server);

/* It must come before the held counts change, and before the next row. */
void overlap_clear_row(struct overlap_row *row, const struct products *products);

struct held_overlap overlap_between(struct products *products, uint32_t x, uint32_t y);

struct overlap overlap_estimate(const struct replica *replica, uint32_t x, uint32_t y,
                                struct held_overlap held);

double overlap_jaccard(double shared, double sizes);

struct verdict overlap_judge(const struct pair_query *query, struct overlap overlap);

/* How many pairs could meet the query with none of their common clients in the sample. */
double overlap_most_unseen(const struct pair_query *query, const struct replica *replica);
