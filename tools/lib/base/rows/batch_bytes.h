/* A batch as compact bytes, for pipes and temporary files, where the cost follows the size. The
 * layout is that of a rows block in cms-records(5). */
#pragma once

#include "base/rows/batch.h"

void batch_pack(const struct batch *batch, struct buffer *out);

/* Replaces the batch's rows. False if the sizes do not add up; the values are not checked. */
bool batch_unpack(struct batch *batch, struct slice bytes);
