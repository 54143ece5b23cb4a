/* A snapshot as one run of bytes. See cms-segment(5).
 *
 *     packed_head
 *     counts that leave, and counts that arrive
 *     for each server that has cells: packed_cells, and the cells
 *     names, and labels
 */
#pragma once

#include "sketch/countmin/snapshot.h"

constexpr int PACKING_ALIGNMENT = 16;

size_t packing_size(const struct snapshot *snapshot, const struct shape *shape);

/* Writes that many bytes at `bytes`, which is aligned. */
void packing_write(const struct snapshot *snapshot, const struct shape *shape, uint64_t number,
                   char *bytes);

/* Takes the first snapshot off `bytes`, which are aligned, and checks every size. The snapshot may
 * be a zeroed one or one read before, and points into the bytes. */
[[nodiscard]] bool packing_take(struct slice *bytes, const struct shape *shape,
                                struct snapshot *snapshot, uint64_t *number);
