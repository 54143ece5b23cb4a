/* Gives back the slides that an earlier run saved, before those of the present input. */
#pragma once

#include "state_file.h"

/* Takes over `inner`. The source yields what the file has of the window in which `inner` starts,
 * and then the batches of `inner`. */
struct source *restore_open(struct state_file *state, struct source *inner, bool on_wall_clock);
