/* Sorts any number of rows by time in bounded memory. Rows with equal times keep their order.
 *
 * Rows are sorted a few hundred thousand at a time and put aside. What comes out in order forms one
 * run, and the runs are merged at the end, so a file that is in order is merely copied. */
#pragma once

#include "base/batch.h"

struct sorter;

struct sorter *sorter_create(void);
void sorter_destroy(struct sorter *sorter);

/* The batch has times, and all batches number their servers alike. */
bool sorter_add(struct sorter *sorter, const struct batch *batch);

/* After the last sorter_add: replaces the rows of `batch` with the next ones in order. */
enum step sorter_next(struct sorter *sorter, struct batch *batch);
