/* Searches the pairs that include a sparse server, through inverted indexes.
 *
 * Two sparse servers have an exact similarity. Their textbook estimate, where it is needed, is
 * that of the sketches which their lists stand for. A zeroed struct may be used. */
#pragma once

#include "sketch/pairs/crowd.h"
#include "sketch/pairs/postings.h"
#include "sketch/pairs/threshold.h"

struct sparse_pairs {
    struct crowd crowd;
    struct postings by_client;
    struct postings by_column; /* of row 0 */
    struct sighting_bits {
        uint32_t once, twice; /* a bit for each of 32 hashes of clients */
    } *sightings;
    uint32_t *marks; /* one for each entry of the lists */
    size_t sighting_count, sighting_capacity, mark_capacity;
};

void sparse_pairs_search(struct sparse_pairs *search, struct threshold *judge);

void sparse_pairs_free(struct sparse_pairs *search);
