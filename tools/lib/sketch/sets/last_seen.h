/* When each key was last seen, for as long as that is within a window. Memory follows the keys in
 * the window. Set `window` in a zeroed struct to start. */
#pragma once

#include "base/containers/key_map.h"

struct last_seen {
    int64_t window;
    int64_t previous; /* the time of the last row */
    struct key_map times;
};

/* Notes a sighting, and says whether there was another less than a window away from it. */
bool last_seen_see(struct last_seen *last_seen, uint64_t hash, int64_t time);
