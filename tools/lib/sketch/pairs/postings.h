/* An inverted index: for each term, the servers that have it. It gives one server's inner products
 * with all the others at a cost that follows what they share. A zeroed index may be started. */
#pragma once

#include "base/containers/count_map.h"

struct posting {
    uint32_t server, count;
};

struct postings {
    struct count_map terms; /* once built, a count is where the term's postings end */
    struct posting *sorted;
    struct entry {
        struct posting posting;
        uint32_t term, place; /* an index in `terms`, and one in `sorted` */
    } *entries;
    size_t entry_count, entry_capacity, sorted_capacity;
    size_t next_entry;

    /* The outcome of a query. */
    uint64_t *products; /* by server */
    uint32_t *touched;  /* the servers whose product is not 0 */
    size_t touched_count, server_count, server_capacity;
};

/* Empties the index, for servers numbered under `server_count`. */
void postings_start(struct postings *postings, size_t server_count);

/* Servers must come in rising order, with counts above 0. */
void postings_add(struct postings *postings, uint64_t term, uint32_t server, uint32_t count);

void postings_build(struct postings *postings);

/* Multiplies `server` by itself in part and by every later one. Servers must come in order.
 * Products under `least`, which is at least 1, may be left out. */
void postings_query_later(struct postings *postings, uint32_t server, uint64_t least);

/* Multiplies every server by a row of cells, with terms taken as its columns. */
void postings_query_row(struct postings *postings, const void *cells, unsigned cell_size);

void postings_free(struct postings *postings);
