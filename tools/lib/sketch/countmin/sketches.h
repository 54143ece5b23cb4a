/* A reader's copy of every server's count-min sketch, kept up to date from snapshots.
 *
 * A server with few clients has a list of counts, which stands for the cells that adding them would
 * give. One with more has cells. Set `shape` in a zeroed struct to start. */
#pragma once

#include "sketch/countmin/snapshot.h"

struct sketch {
    struct cells cells;
    count_list list; /* counts that have left are in it as negative ones until it is tidied */
    size_t size_when_tidied;
    uint32_t total;
    double reach; /* if not 0, no textbook estimate exceeds the product of its pair's reaches */
};

struct sketches {
    const struct shape *shape; /* null for only the totals */
    ARRAY(struct sketch) servers;
    bool keeps_lists;    /* while no sketch is needed, they are not worth their time */
    unsigned cell_size;  /* of all cells, once unified */
    unsigned unified;    /* how often that has been */
    struct cells spread; /* all zeros between uses: room to lay a list out */
};

/* Past this many clients, products of cells are quicker than products of lists. Those cost the
 * square of their length, so a wider sketch raises it less than in proportion. */
static inline size_t sketches_most_listed(const struct shape *shape)
{
    size_t width = shape->width;
    return width / 8 < 256 + width / 32 ? width / 8 : 256 + width / 32;
}

/* Its servers are numbered under `server_count`. False if one is not. */
[[nodiscard]] bool sketches_apply(struct sketches *sketches, const struct snapshot *snapshot,
                                  size_t server_count);

/* Adds counts to a sketch, or takes them away, and leaves its total alone. */
void sketch_count(struct sketch *sketch, const struct shape *shape, struct count_span counts);

/* Leaves each client in the list once. */
void sketch_tidy(struct sketch *sketch);

void sketch_make_cells(struct sketch *sketch, const struct shape *shape);

/* A sketch that is equal, and must be freed. */
struct sketch sketch_copy(const struct sketch *sketch, const struct shape *shape);

void sketch_free(struct sketch *sketch);

/* Gives all cells one size, in which their products fit. The functions below need that. */
void sketches_unify(struct sketches *sketches);

double sketches_reach(struct sketches *sketches, struct sketch *sketch);

/* The inner product of x's row `x_row` with y's row `y_row`. */
uint64_t sketches_product(struct sketches *sketches, struct sketch *x, unsigned x_row,
                          struct sketch *y, unsigned y_row);

/* The least of the row-by-row products, which is never under the similarity. It stops short at one
 * that is under `enough`. */
uint64_t sketches_textbook(struct sketches *sketches, struct sketch *x, struct sketch *y,
                           double enough);

/* The least of a client's cells, or its count in a list. */
uint32_t sketch_point(struct sketch *sketch, const struct shape *shape, uint64_t key);

void sketches_free(struct sketches *sketches);
