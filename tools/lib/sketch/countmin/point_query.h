/* How many requests one client made to one server. */
#pragma once

#include "sketch/countmin/snapshot.h"

struct point_count {
    uint64_t estimate;
    uint64_t at_most;  /* certain */
    uint64_t at_least; /* certain for a sparse server, and otherwise with probability 1 - delta */
};

struct point_count point_query(const struct snapshot *snapshot, const struct server_sketch *server,
                               uint64_t key);
