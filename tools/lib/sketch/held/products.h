/* The inner products of servers' held counts, a server's row at a time.
 *
 * A row is worked out from the server's shared clients, and only if its norm lets it matter. Where
 * that costs more than following each change would, the products are kept in a matrix instead. A
 * zeroed struct may be used. */
#pragma once

#include "sketch/held/held_counts.h"

/* A pair's similarity, as far as held counts go. */
struct held_product {
    uint32_t other;
    uint64_t certain; /* from counts held for certain on both sides */
    double by_chance; /* from the rest, which is a sum over clients in the sample... */
    double squares;   /* ...and the sum of the squares of its terms */
};

/* A shared client's requests at one server. */
struct posting {
    uint32_t client;
    struct visit visit;
};

struct chance_sums {
    double sum, squares;
};

struct products {
    const struct held_counts *held;
    double floor;
    uint64_t least;
    uint32_t next_server;
    ARRAY(struct held_product) row; /* the outcome of products_next_row */

    bool indexed;
    ARRAY(size_t) starts; /* of each server's postings */
    ARRAY(struct posting) postings;
    ARRAY(uint64_t) certain; /* by server; all zeros between rows */
    ARRAY(struct chance_sums) by_chance;

    size_t cost;     /* of the last rows that were worked out */
    unsigned rounds; /* since the matrix was made, or dropped */
};

/* Before a snapshot is applied: drops the matrix unless it will serve. */
void products_expect(struct products *products, struct held_counts *held,
                     const struct snapshot *snapshot, size_t server_count);

/* Gets ready to find every pair with a product of `least` or more, if the squared counts of one of
 * its servers add up to `floor`. */
void products_start(struct products *products, struct held_counts *held, bool is_exact,
                    double floor, uint64_t least);

/* Fills products->row for the next server that has any. Each pair is in one row only. */
bool products_next_row(struct products *products, uint32_t *server);

struct posting_span {
    const struct posting *items;
    size_t count;
};

/* A server's shared clients. */
struct posting_span products_postings(struct products *products, uint32_t server);

/* The visits of a posting's client, for a loop over the span: it fetches later ones ahead. */
ALWAYS_INLINE const struct visits *products_visits(const struct products *products,
                                                   struct posting_span span,
                                                   const struct posting *posting)
{
    constexpr size_t AHEAD = 8;
    const struct visits *shared = products->held->shared.items;
    if ((size_t)(posting - span.items) + 2 * AHEAD < span.count) {
        __builtin_prefetch(&shared[posting[2 * AHEAD].client]);
        __builtin_prefetch(shared[posting[AHEAD].client].servers);
        __builtin_prefetch(visits_certain(&shared[posting[AHEAD].client]));
    }
    return &shared[posting->client];
}

/* One pair's product. */
struct held_product products_between(struct products *products, uint32_t x, uint32_t y);

void products_free(struct products *products);
