#include "traffic.h"

#include "base/memory.h"

#include <math.h>

constexpr int ADDRESS_LIMIT = 1 << 29;
constexpr int ZIPF_RANKS = 1 << 20;

void traffic_start(struct traffic *traffic, uint64_t seed, uint64_t group, uint32_t server_count,
                   double zipf)
{
    *traffic = (struct traffic){random_from_seed(hash_word(group, hash_mix_seed(seed))),
                                server_count, memory_zeroed(server_count, sizeof(bool))};
    uint64_t hot_count = 10 + 5 * ((group - 1) % 5);
    for (uint64_t chosen = 0; chosen < hot_count && chosen < server_count;) {
        uint64_t server = random_below(&traffic->random, server_count);
        chosen += !traffic->is_hot[server];
        traffic->is_hot[server] = true;
    }
    for (int i = 0; i < TRAFFIC_SHARED_CLIENTS; i++)
        traffic->shared[i] = (uint32_t)random_below(&traffic->random, ADDRESS_LIMIT);
    if (zipf == 0)
        return;
    traffic->zipf_sums = memory_zeroed(ZIPF_RANKS, sizeof(double));
    double sum = 0;
    for (int rank = 0; rank < ZIPF_RANKS; rank++)
        traffic->zipf_sums[rank] = sum += pow(rank + 1, -zipf);
}

static uint32_t zipf_client(struct traffic *traffic)
{
    double point = random_fraction(&traffic->random) * traffic->zipf_sums[ZIPF_RANKS - 1];
    size_t rank = 0;
    for (size_t step = ZIPF_RANKS / 2; step; step /= 2)
        rank += traffic->zipf_sums[rank + step - 1] < point ? step : 0;
    return (uint32_t)(hash_word(rank, ~traffic->random.seed) % ADDRESS_LIMIT);
}

struct request traffic_next(struct traffic *traffic)
{
    uint32_t server = (uint32_t)random_below(&traffic->random, traffic->server_count);
    uint64_t bits = random_next(&traffic->random);
    if (traffic->is_hot[server] && bits >> 63)
        return (struct request){server, traffic->shared[bits % TRAFFIC_SHARED_CLIENTS]};
    return (struct request){server, traffic->zipf_sums ? zipf_client(traffic)
                                                       : (uint32_t)(bits % ADDRESS_LIMIT)};
}
