/* A reader's copy of a window: its servers, their held counts and their sketches. */
#pragma once

#include "sketch/countmin/estimate.h"
#include "sketch/held/held_counts.h"

/* What is left of a sketch without its held counts. */
struct remainder {
    struct sketch sketch;
    struct estimated rest, whole;
};

/* Set `sketches.shape` in a zeroed replica to start. With none, every count must be held. */
struct replica {
    struct names names;
    struct held_counts held;
    struct sketches sketches;
    bool needs_sketches; /* even of servers with few clients whose counts are all held */

    unsigned level;
    bool imported;
    struct omission omitted;
    uint32_t present; /* servers with requests */

    /* Only while there is no sample. */
    ARRAY(struct remainder) remainders;
};

static inline struct sketch *replica_sketch(const struct replica *replica, uint32_t server)
{
    return &replica->sketches.servers.items[server];
}

static inline uint32_t replica_unheld(const struct replica *replica, uint32_t server)
{
    return replica_sketch(replica, server)->total - replica->held.servers.items[server].requests;
}

/* Whether a pair with this server is bounded by the textbook estimate, and not by its similarity.
 */
static inline bool replica_is_busy(const struct replica *replica, uint32_t server)
{
    const struct shape *shape = replica->sketches.shape;
    return shape && (replica->needs_sketches || replica->level ||
                     replica->held.servers.items[server].clients > sketches_most_listed(shape));
}

/* First takes in the snapshot's new servers, and then the rest. Either fails if it is damaged. */
[[nodiscard]] bool replica_name_servers(struct replica *replica, const struct snapshot *snapshot);
[[nodiscard]] bool replica_apply(struct replica *replica, const struct snapshot *snapshot);

/* Gets the sketches ready to be multiplied, after the last snapshot. */
void replica_prepare(struct replica *replica);

/* With no sample: a pair's similarity, from the product of its held counts and from its cells. */
struct estimate replica_estimate(struct replica *replica, uint32_t x, uint32_t y, double held);

void replica_free(struct replica *replica);
