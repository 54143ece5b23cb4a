#include "sketch/pairs/contributors.h"

#include "base/rows/client.h"

static void add_requests(struct blame *blame, uint64_t key, uint32_t count)
{
    uint32_t known = blame->requests.size;
    uint32_t index = tally_add(&blame->requests, key, 0);
    if (index == known) {
        MEMORY_RESERVE(blame->sums, blame->capacity, (size_t)known + 1);
        blame->sums[index] = (struct client_sums){};
    }
    blame->sums[index].shared += blame->sums[index].requests * count;
    blame->sums[index].requests += count;
}

static void add_server(struct blame *blame, const struct snapshot *snapshot,
                       const struct server_sketch *server)
{
    for (uint32_t i = 0; i < server->listed; i++)
        add_requests(blame, server->keys[i], server->counts[i]);
    for (uint32_t i = 0; server->cells && i < snapshot->heavy_count; i++) {
        size_t cell = shape_heavy_start(snapshot->shape) + snapshot->heavy[i].slot;
        uint32_t count = cells_get(server->cells, server->cell_size, cell);
        if (count)
            add_requests(blame, snapshot->heavy[i].key, count);
    }
}

/* Inserts by falling share, and by key among equals so that the order of rows does not show. */
static void rank(struct culprits *culprits, uint64_t *keys, uint64_t key, struct culprit culprit)
{
    unsigned at = culprits->count;
    for (; at && (culprits->clients[at - 1].share < culprit.share ||
                  (culprits->clients[at - 1].share == culprit.share && keys[at - 1] > key));
         at--) {
        if (at < MOST_CULPRITS) {
            culprits->clients[at] = culprits->clients[at - 1];
            keys[at] = keys[at - 1];
        }
    }
    if (at == MOST_CULPRITS)
        return;
    culprits->clients[at] = culprit;
    keys[at] = key;
    culprits->count += culprits->count < MOST_CULPRITS;
}

struct culprits blame_clients(struct blame *blame, struct roster *roster,
                              const struct group_span *servers)
{
    tally_clear(&blame->requests);
    for (uint32_t i = 0; i < servers->size; i++)
        add_server(blame, roster->snapshot, servers->members[i]->sketch);

    struct culprits culprits = {};
    uint64_t keys[MOST_CULPRITS] = {};
    double whole = servers->unexplained;
    for (uint32_t i = 0; i < blame->requests.size; i++) {
        uint64_t key = blame->requests.keys[i];
        struct culprit culprit = {(uint32_t)key, {"", 0}, blame->sums[i].shared};
        whole += culprit.share;
        if (culprit.share == 0)
            continue;
        if (!client_key_is_ipv4(key)) {
            const struct heavy_client *heavy = roster_heavy_client(roster, key);
            if (!heavy)
                continue; /* only heavy clients keep their labels */
            culprit.label = heavy->label;
        }
        rank(&culprits, keys, key, culprit);
    }
    for (unsigned i = 0; i < culprits.count; i++)
        culprits.clients[i].share /= whole;
    return culprits;
}

void blame_free(struct blame *blame)
{
    tally_free(&blame->requests);
    memory_free(blame->sums);
}
