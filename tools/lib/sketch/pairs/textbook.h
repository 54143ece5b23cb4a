/* Finds the pairs whose textbook estimate reaches a floor.
 *
 * That estimate is the least of the rows, so a pair is dropped at the first row under the floor.
 * Most are ruled out by their servers' reaches, or never get past row 0. A zeroed struct may be
 * used. */
#pragma once

#include "sketch/countmin/sketches.h"

/* What to do about two servers that are both lists. */
enum list_pairs {
    LISTS_SKIPPED,
    LISTS_BOUNDED, /* by one row so wide that it is all but exact */
    LISTS_ESTIMATED,
};

struct candidate {
    double reach;
    uint32_t server;
};

struct column_entry {
    uint32_t candidate, requests;
};

struct textbook {
    struct sketches *sketches;
    enum list_pairs lists;
    /* Whether the pair is still of interest, if its estimate is at most `bound`. */
    bool (*could_matter)(void *context, uint32_t x, uint32_t y, uint64_t bound);
    void (*take)(void *context, uint32_t x, uint32_t y, uint64_t estimate);
    void *context;
    double floor;

    ARRAY(struct candidate) with_cells, with_lists;
    ARRAY(uint32_t) column_ends;
    ARRAY(struct column_entry) entries;
    ARRAY(uint64_t) sums;
};

/* The sketches have been unified. */
void textbook_search(struct textbook *search);

void textbook_free(struct textbook *search);
