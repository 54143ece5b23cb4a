#include "sketch/pairs/contributors.h"

void top_clients_rank(struct top_clients *top, struct contributor client)
{
    unsigned at = top->count;
    for (; at &&
           (top->clients[at - 1].share < client.share ||
            (top->clients[at - 1].share == client.share && top->clients[at - 1].key > client.key));
         at--)
        if (at < MOST_CONTRIBUTORS)
            top->clients[at] = top->clients[at - 1];
    if (at == MOST_CONTRIBUTORS)
        return;
    top->clients[at] = client;
    top->count += top->count < MOST_CONTRIBUTORS;
}

struct top_clients contributors_find(struct contributors *contributors, struct products *products,
                                     const struct group_span *servers)
{
    const struct held_counts *held = products->held;
    array_extend(&contributors->sums, held->shared.count);
    for (uint32_t i = 0; i < servers->size; i++) {
        struct posting_span postings = products_postings(products, servers->servers[i]);
        ARRAY_EACH (posting, &postings) {
            struct client_sums *sums = &contributors->sums.items[posting->client];
            double requests = (double)posting->visit.certain + posting->visit.by_chance;
            sums->part += sums->requests * requests;
            sums->requests += requests;
        }
    }
    struct top_clients top = {};
    double whole = 0;
    for (uint32_t i = 0; i < servers->size; i++) {
        struct posting_span postings = products_postings(products, servers->servers[i]);
        ARRAY_EACH (posting, &postings) {
            struct client_sums *sums = &contributors->sums.items[posting->client];
            if (sums->part > 0 && sums->part >= top.clients[MOST_CONTRIBUTORS - 1].share)
                top_clients_rank(&top, (struct contributor){held->shared.items[posting->client].key,
                                                            .share = sums->part});
            whole += sums->part;
            *sums = (struct client_sums){};
        }
    }
    for (unsigned i = 0; i < top.count; i++) {
        top.clients[i].share /= whole > servers->similarity ? whole : servers->similarity;
        top.clients[i].label = label_index_get(&held->labels, top.clients[i].key);
    }
    return top;
}
