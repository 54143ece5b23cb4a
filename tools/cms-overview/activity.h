/* When clients were active. Who matters is known only at the end, so every row is put aside until
 * then. A zeroed log is empty. */
#pragma once

#include "base/io/spool.h"
#include "sketch/window/slide_clock.h"

constexpr int ACTIVITY_PERIODS = 48;

struct activity {
    uint64_t requests;
    int64_t first, last;
    uint64_t periods[ACTIVITY_PERIODS]; /* requests in each equal part of the input's span */
};

struct activity_log {
    struct spool rows;
    int64_t start, span;
    struct activity all;
    struct key_map watched; /* 1 + the place among the clients */
    ARRAY(struct activity) clients;
};

[[nodiscard]] bool activity_add(struct activity_log *log, const struct row_run *rows);

void activity_watch(struct activity_log *log, uint64_t client);

/* Goes through the rows again, for all of them together and for each client that is watched. */
[[nodiscard]] bool activity_count(struct activity_log *log, int64_t start, int64_t span);

static inline const struct activity *activity_of(const struct activity_log *log, uint64_t client)
{
    return &log->clients.items[key_map_get(&log->watched, client) - 1];
}
