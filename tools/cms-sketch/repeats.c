#include "repeats.h"

static uint64_t pane_of(const struct repeats *repeats, const struct batch *batch, uint32_t row)
{
    return (uint64_t)time_round_down(batch_time(batch, row), repeats->slide);
}

static uint64_t *requests_like(struct repeats *repeats, const struct batch *batch, uint32_t row)
{
    struct slice server = names_get(batch->server_names, batch->servers[row] & ~BATCH_LABELLED);
    uint64_t key =
        hash_bytes(server, hash_word(batch_key(batch, row), pane_of(repeats, batch, row)));
    uint64_t *requests = key_map_at(&repeats->requests, key);
    *requests += !*requests;
    return requests;
}

void repeats_learn(struct repeats *repeats, const struct batch *saved)
{
    if (saved->summary->level || saved->summary->omitted.requests)
        *key_map_at(&repeats->thinned, pane_of(repeats, saved, 0)) = true;
    for (uint32_t row = 0; row < saved->count; row++)
        *requests_like(repeats, saved, row) += saved->summary->requests[row];
}

static bool is_repeat(struct repeats *repeats, const struct batch *batch, uint32_t row)
{
    int64_t time = batch_time(batch, row);
    if (time > repeats->latest)
        return false;
    if (time < repeats->oldest || key_map_get(&repeats->thinned, pane_of(repeats, batch, row)))
        return true;
    uint64_t *requests = requests_like(repeats, batch, row);
    return *requests > 1 && (*requests)--;
}

void repeats_drop(struct repeats *repeats, struct batch *batch)
{
    uint32_t dropped = 0;
    while (dropped < batch->count && is_repeat(repeats, batch, dropped))
        dropped++;
    repeats->is_over = dropped < batch->count;
    repeats->dropped += dropped;
    batch->count -= dropped;
    memmove(batch->servers, batch->servers + dropped, batch->count * sizeof *batch->servers);
    memmove(batch->clients, batch->clients + dropped, batch->count * sizeof *batch->clients);
    memmove(batch->times, batch->times + dropped, batch->count * sizeof *batch->times);
}

void repeats_free(struct repeats *repeats)
{
    key_map_free(&repeats->requests);
    key_map_free(&repeats->thinned);
}
