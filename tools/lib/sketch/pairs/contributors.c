#include "sketch/pairs/contributors.h"

#include "base/rows/client.h"

static void add_requests(struct contributors *contributors, uint64_t key, uint32_t count)
{
    uint32_t known = contributors->requests.size;
    uint32_t index = count_map_add(&contributors->requests, key, 0);
    if (index == known) {
        MEMORY_RESERVE(contributors->sums, contributors->capacity, (size_t)known + 1);
        contributors->sums[index] = (struct client_sums){};
    }
    contributors->sums[index].shared += contributors->sums[index].requests * count;
    contributors->sums[index].requests += count;
}

static void add_server(struct contributors *contributors, const struct snapshot *snapshot,
                       const struct server_sketch *server)
{
    for (uint32_t i = 0; i < server->listed; i++)
        add_requests(contributors, server->keys[i], server->counts[i]);
    for (uint32_t i = 0; server->cells && i < snapshot->heavy_count; i++) {
        size_t cell = shape_heavy_start(snapshot->shape) + snapshot->heavy[i].slot;
        uint32_t count = cells_get(server->cells, server->cell_size, cell);
        if (count)
            add_requests(contributors, snapshot->heavy[i].key, count);
    }
}

/* Inserts by falling share, and by key among equals so that the order of rows does not show. */
static void rank(struct top_clients *top_clients, uint64_t *keys, uint64_t key,
                 struct contributor contributor)
{
    unsigned at = top_clients->count;
    for (; at && (top_clients->clients[at - 1].share < contributor.share ||
                  (top_clients->clients[at - 1].share == contributor.share && keys[at - 1] > key));
         at--) {
        if (at < MOST_CONTRIBUTORS) {
            top_clients->clients[at] = top_clients->clients[at - 1];
            keys[at] = keys[at - 1];
        }
    }
    if (at == MOST_CONTRIBUTORS)
        return;
    top_clients->clients[at] = contributor;
    keys[at] = key;
    top_clients->count += top_clients->count < MOST_CONTRIBUTORS;
}

struct top_clients contributors_find(struct contributors *contributors, struct roster *roster,
                                     const struct group_span *servers)
{
    count_map_clear(&contributors->requests);
    for (uint32_t i = 0; i < servers->size; i++)
        add_server(contributors, roster->snapshot, servers->members[i]->sketch);

    struct top_clients top_clients = {};
    uint64_t keys[MOST_CONTRIBUTORS] = {};
    double whole = servers->unexplained;
    for (uint32_t i = 0; i < contributors->requests.size; i++) {
        uint64_t key = contributors->requests.keys[i];
        struct contributor contributor = {(uint32_t)key, {"", 0}, contributors->sums[i].shared};
        whole += contributor.share;
        if (contributor.share == 0)
            continue;
        if (!client_key_is_ipv4(key)) {
            const struct heavy_client *heavy = roster_heavy_client(roster, key);
            if (!heavy)
                continue; /* only heavy clients keep their labels */
            contributor.label = heavy->label;
        }
        rank(&top_clients, keys, key, contributor);
    }
    for (unsigned i = 0; i < top_clients.count; i++)
        top_clients.clients[i].share /= whole;
    return top_clients;
}

void contributors_free(struct contributors *contributors)
{
    count_map_free(&contributors->requests);
    memory_free(contributors->sums);
}
