/* A read-only view of one window's sketches, in the sketcher's memory or in the segment.
 *
 * A server with many clients is dense: it has cells. One with few is sparse: it has a list of
 * clients and counts, which stands for the cells that adding them would give. */
#pragma once

#include "base/slice.h"
#include "sketch/countmin/shape.h"

constexpr int SNAPSHOT_MOST_UNCOUNTED = 255;

struct server_sketch {
    struct slice name;
    uint32_t total; /* requests; fitting 32 bits keeps every inner product within 64 */
    uint32_t listed;
    const void *cells;  /* Null if sparse */
    unsigned cell_size; /* in the segment, the same for all */
    const uint64_t *keys;
    const uint32_t *counts; /* Null in a short list with a key for each request: see queue.h */
    const uint64_t *hashes; /* of the keys; only in a roster */
};

/* A client whom dense sketches also count in a cell of its own. */
struct heavy_client {
    uint64_t key;
    uint32_t slot;
    struct slice label;
};

struct snapshot {
    const struct shape *shape; /* Null if counts are exact, and then every server is sparse */
    uint32_t server_count, heavy_count;
    const struct server_sketch *servers;
    const struct heavy_client *heavy;
};
