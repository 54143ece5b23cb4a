/* A snapshot as the pair counter works on it: each server, with what has been worked out about it.
 *
 * A server's requests divide into those of heavy clients, whose counts are known one by one, and
 * the rest. Only the rest needs estimating, and without the heavy clients it is far less noisy. */
#pragma once

#include "base/containers/buffer.h"
#include "base/containers/count_map.h"
#include "sketch/countmin/cells.h"
#include "sketch/countmin/snapshot.h"

struct member {
    const struct server_sketch *sketch;
    uint32_t index; /* in the snapshot */
    double reach;   /* no pair's textbook estimate exceeds the product of its two reaches */

    /* Set by member_study. */
    bool studied;
    struct server_sketch rest;
    double rest_squares;      /* the sum of the squared counts of the rest, estimated if dense */
    double norm, lowest_norm; /* the root of that sum over all clients, and a cautious one */
    uint32_t heavy_listed;    /* if sparse, its heavy clients... */
    const uint64_t *slots;    /* ...by slot... */
    const uint32_t *in_slots; /* ...and their counts */
};

struct roster {
    const struct snapshot *snapshot;
    const struct cells_kernel *kernel;
    struct member *members; /* the dense, then the sparse, each by falling reach */
    uint32_t dense_count, count;
    struct server_sketch *sketches; /* the snapshot's, with lists counted and hashed */
    size_t sketch_capacity;
    struct buffer lists;    /* what those have and the snapshot lacks */
    struct count_map heavy; /* by key: 1 + the index in the snapshot's heavy clients */
    uint32_t *heavy_cells;
    size_t heavy_cell_capacity;
    bool heavy_indexed, heavy_placed;
    uint32_t *spread; /* all zeros between uses: room to lay a list out as cells */
    size_t member_capacity;
    struct scratch *scratch; /* by index in the snapshot */
    size_t scratch_count;
};

/* Takes in a snapshot, leaving out servers that cannot reach `floor` with any other. A zeroed
 * roster may be used, and it may be used again. */
void roster_load(struct roster *roster, const struct snapshot *snapshot, double floor);

void roster_free(struct roster *roster);

/* The heavy client with this key, or null. */
const struct heavy_client *roster_heavy_client(struct roster *roster, uint64_t key);

/* Adds `step` times a sparse server's counts to roster->spread, and returns that. */
const uint32_t *roster_spread(struct roster *roster, const struct server_sketch *list,
                              uint32_t step);

/* Sets the heavy clients aside and estimates the norms, unless that has been done. */
void member_study(struct member *member, struct roster *roster);

/* The inner product of a row of cells with the row `row` of a sparse server. */
uint64_t list_product(const struct shape *shape, const struct server_sketch *list, unsigned row,
                      const void *cells, unsigned cell_size);
