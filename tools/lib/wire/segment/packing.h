/* A snapshot as one run of bytes. Offsets count from its start. See cms-segment(5).
 *
 *     packed_head
 *     packed_server[server_count]
 *     packed_heavy[heavy_count]
 *     cells of dense servers, each on a 64-byte boundary
 *     lists of sparse servers: keys[n], and counts[n] unless it is a queue
 *     names and labels
 */
#pragma once

#include "sketch/countmin/snapshot.h"

constexpr int PACKING_ALIGNMENT = 64;

/* How a snapshot will be laid out. */
struct packing {
    unsigned cell_size;
    size_t cells_start, lists_start, text_start, size;
};

struct packing packing_plan(const struct snapshot *snapshot);

/* Writes plan->size bytes at `bytes`, which is aligned. */
void packing_write(const struct snapshot *snapshot, const struct packing *plan, char *bytes);

/* A view of packed bytes. A zeroed one may be used, and used again. */
struct unpacked {
    struct snapshot snapshot;
    struct server_sketch *servers;
    struct heavy_client *heavy;
    size_t server_capacity, heavy_capacity;
};

/* Checks every offset and size. The view points into `bytes`, which are aligned. */
bool packing_read(struct unpacked *view, const struct shape *shape, struct slice bytes);

void packing_free(struct unpacked *view);
