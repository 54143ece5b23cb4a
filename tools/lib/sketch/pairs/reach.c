#include "sketch/pairs/reach.h"

#include "sketch/pairs/threshold.h"

#include <math.h>

static int widest_first(const void *left, const void *right)
{
    const struct wide_client *a = left;
    const struct wide_client *b = right;
    if (a->servers != b->servers)
        return a->servers > b->servers ? -1 : 1;
    if (a->requests != b->requests)
        return a->requests > b->requests ? -1 : 1;
    return a->key < b->key ? -1 : 1;
}

/* Each client that is found only thanks to the sample stands for others that it has missed. */
static uint64_t most_missed(const struct replica *replica, double found_by_chance)
{
    double unheld = 0;
    for (uint32_t i = 0; replica->level && i < replica->names.count; i++)
        unheld += replica_unheld(replica, i);
    double rate = sample_rate(replica->level);
    if (rate > 0) {
        double most = threshold_scale_up(0, found_by_chance, found_by_chance, rate).high;
        unheld = fmin(unheld, most - found_by_chance + SELDOM_MISSED * (1 - rate) / rate);
    }
    return (uint64_t)ceil(unheld) + replica->omitted.requests;
}

/* Returns the fewest servers that can still make the list. */
static uint64_t trim(struct reach *reach, const struct pair_query *query)
{
    array_sort(&reach->clients, widest_first);
    reach->clients.count = pair_query_shown(query, reach->clients.count);
    return reach->clients.count ? array_last(&reach->clients)->servers : 0;
}

void reach_find(struct reach *reach, const struct pair_query *query, const struct replica *replica,
                struct findings *findings)
{
    uint64_t by_chance = 0;
    uint64_t least_listed = 0;
    reach->clients.count = findings->reached = 0;
    ARRAY_EACH (visits, &replica->held.shared) {
        if (visits->width < query->reach)
            continue;
        findings->reached++;
        if (visits->width < least_listed && !visits->by_chance_width)
            continue;
        struct wide_client client = {visits->key, .servers = visits->width};
        uint64_t certain_width = 0;
        for (uint32_t place = 0; place < visits->length; place++) {
            struct visit visit = visits_at(visits, place);
            client.requests += (uint64_t)visit.certain + visit.by_chance;
            certain_width += visit.certain > 0;
        }
        by_chance += certain_width < query->reach;
        array_add(&reach->clients, client);
        if (query->list && reach->clients.count / 2 >= query->list)
            least_listed = trim(reach, query);
    }
    trim(reach, query);
    ARRAY_EACH (client, &reach->clients)
        client->label = label_index_get(&replica->held.labels, client->key);
    findings->wide = reach->clients.items;
    findings->wide_count = reach->clients.count;
    findings->reach_unsure = most_missed(replica, (double)by_chance);
}
