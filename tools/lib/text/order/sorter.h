/* Sorts any number of rows by time in bounded memory. Rows with equal times keep their order.
 *
 * Rows are sorted a pile at a time and put aside. What comes out in order forms one
 * run, and the runs are merged at the end, so a file that is in order is merely copied. */
#pragma once

#include "base/rows/batch.h"

struct sorter;

struct sorter *sorter_create(void);
void sorter_destroy(struct sorter *sorter);

/* The batch has times, and all batches number their servers alike. */
bool sorter_add(struct sorter *sorter, const struct batch *batch);

/* Puts aside the rows added so far. It happens anyway, but a helper thread can do it sooner. */
bool sorter_settle(struct sorter *sorter);

/* Takes over `later`, whose rows follow ours, and `numbers`, which has our number for each of its
 * servers. At most once. */
bool sorter_absorb(struct sorter *sorter, struct sorter *later, uint32_t *numbers);

/* After the last sorter_add: replaces the rows of `batch` with the next ones in order. */
[[nodiscard]] enum step sorter_next(struct sorter *sorter, struct batch *batch);
