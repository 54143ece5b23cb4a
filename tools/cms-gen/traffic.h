/* Made-up requests, in the pattern of the original stream generator or with Zipf's skew. */
#pragma once

#include "base/random.h"

constexpr int TRAFFIC_SHARED_CLIENTS = 64;

struct traffic {
    struct random random;
    uint32_t server_count;
    bool *is_hot;
    uint32_t shared[TRAFFIC_SHARED_CLIENTS];
    double *zipf_sums; /* running sums of the ranks' weights; null for even traffic */
};

struct request {
    uint32_t server, client;
};

/* `zipf` is the exponent, or 0 for even traffic. */
void traffic_start(struct traffic *traffic, uint64_t seed, uint64_t group, uint32_t server_count,
                   double zipf);

struct request traffic_next(struct traffic *traffic);
