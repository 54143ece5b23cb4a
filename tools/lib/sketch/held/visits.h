/* One client's counts at several servers.
 *
 * They are a list while they are few. For a client that reaches a good part of the servers there is
 * a place for every server, so that its counts can be found at once and multiplied as a vector. */
#pragma once

#include "sketch/countmin/cells.h"

#include <wchar.h>

/* Zeroed, it has none. */
struct visits {
    uint64_t key;
    uint32_t *servers; /* followed by the requests held for certain, and those held by chance */
    uint32_t length, capacity;
    uint32_t width;           /* places that have requests */
    uint32_t by_chance_width; /* and those that have some held by chance */
    bool is_dense;            /* place i is server i's */
};

/* A client's requests at one server. */
struct visit {
    uint32_t certain, by_chance;
};

static inline uint32_t *visits_certain(const struct visits *visits)
{
    return visits->servers + visits->capacity;
}

static inline uint32_t *visits_by_chance(const struct visits *visits)
{
    return visits->servers + (size_t)2 * visits->capacity;
}

/* Zeros past the end. */
static inline struct visit visits_at(const struct visits *visits, uint32_t place)
{
    if (place >= visits->length)
        return (struct visit){};
    return (struct visit){visits_certain(visits)[place],
                          visits->by_chance_width ? visits_by_chance(visits)[place] : 0};
}

static inline bool visits_has(const struct visits *visits, uint32_t place)
{
    return visits_certain(visits)[place] |
           (visits->by_chance_width ? visits_by_chance(visits)[place] : 0);
}

static inline uint32_t visits_server(const struct visits *visits, uint32_t place)
{
    return visits->is_dense ? place : visits->servers[place];
}

/* The server's place, or one past the end. */
static inline uint32_t visits_find(const struct visits *visits, uint32_t server)
{
    constexpr uint32_t SHORT = 4;
    if (visits->is_dense)
        return server;
    if (visits->length > SHORT) {
        const wchar_t *found =
            wmemchr((const wchar_t *)visits->servers, (wchar_t)server, visits->length);
        return found ? (uint32_t)((const uint32_t *)found - visits->servers) : visits->length;
    }
    uint32_t place = 0;
    while (place < visits->length && visits->servers[place] != server)
        place++;
    return place;
}

/* Sets the server's requests. `place` is what visits_find gave, and servers are numbered under
 * `server_count`. */
void visits_set(struct visits *visits, uint32_t place, uint32_t server, struct visit visit,
                size_t server_count);

/* Adds `factor` times the requests held for certain to the sums, by server, or takes that away. */
static inline void visits_add_scaled(const struct visits *visits, const struct cells_kernel *kernel,
                                     uint64_t *sums, uint32_t factor, bool subtract)
{
    const uint32_t *requests = visits_certain(visits);
    if (visits->is_dense) {
        kernel->add_scaled(sums, requests, visits->length, factor, subtract);
        return;
    }
    uint64_t step = subtract ? -(uint64_t)factor : factor;
    for (size_t place = 0, length = visits->length; place < length; place++)
        sums[visits->servers[place]] += step * requests[place];
}

/* Adds `step` to the sum of each server that has requests held for certain. */
static inline void visits_add_presence(const struct visits *visits, uint32_t *restrict sums,
                                       uint32_t step)
{
    const uint32_t *restrict requests = visits_certain(visits);
    for (size_t place = 0, length = visits->is_dense ? visits->length : 0; place < length; place++)
        sums[place] += requests[place] ? step : 0;
    for (size_t place = 0, length = visits->is_dense ? 0 : visits->length; place < length; place++)
        sums[visits->servers[place]] += requests[place] ? step : 0;
}

/* About the nanoseconds that visits_add_scaled takes. */
static inline size_t visits_cost(const struct visits *visits)
{
    return 4 + (visits->is_dense ? visits->length / 8 : visits->length);
}
