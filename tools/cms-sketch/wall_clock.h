/* Puts a live stream's arrival stamps on the wall clock, so that its slides line up with those of
 * other hosts and of earlier runs. The clock is read once, so setting it later changes nothing. */
#pragma once

#include "base/rows/batch.h"

/* Takes over `inner`. *offset is what to add to the steady clock to get the new times. */
struct source *wall_clock_open(struct source *inner, int64_t *offset);
