#include "sketch/pairs/overlap.h"

#include <math.h>

ALWAYS_INLINE void count_client(struct held_overlap *sum, struct visit own, struct visit other)
{
    bool is_there = other.certain | other.by_chance;
    sum->held += is_there;
    sum->by_chance += is_there && !(own.certain && other.certain);
}

void overlap_fill_row(struct overlap_row *row, struct products *products, uint32_t server)
{
    array_extend(&row->with, products->held->servers.count);
    row->filled_from = products_postings(products, server);
    struct held_overlap *restrict with = row->with.items;
    ARRAY_EACH (posting, &row->filled_from) {
        const struct visits visits = *products_visits(products, row->filled_from, posting);
        if (visits.is_dense && !visits.by_chance_width)
            for (size_t place = 0; place < visits.length; place++)
                with[place].held += visits_certain(&visits)[place] != 0;
        else if (!visits.by_chance_width)
            for (size_t place = 0; place < visits.length; place++)
                with[visits.servers[place]].held++;
        else
            for (uint32_t place = 0; place < visits.length; place++)
                count_client(&with[visits.servers[place]], posting->visit,
                             visits_at(&visits, place));
    }
}

void overlap_clear_row(struct overlap_row *row, const struct products *products)
{
    constexpr size_t SERVERS_FOR_A_CLIENT = 32;
    if (row->filled_from.count * SERVERS_FOR_A_CLIENT > row->with.count) {
        row->with.count = 0;
        return;
    }
    ARRAY_EACH (posting, &row->filled_from) {
        const struct visits *visits = &products->held->shared.items[posting->client];
        for (uint32_t place = 0; place < visits->length; place++)
            row->with.items[visits->servers[place]] = (struct held_overlap){};
    }
}

struct held_overlap overlap_between(struct products *products, uint32_t x, uint32_t y)
{
    const struct held_counts *held = products->held;
    if (held->overlaps)
        return (struct held_overlap){held->overlaps[x * held->stride + y] +
                                     held->overlaps[y * held->stride + x]};
    struct held_overlap sum = {};
    struct posting_span postings = products_postings(products, x);
    ARRAY_EACH (posting, &postings) {
        const struct visits *visits = &products->held->shared.items[posting->client];
        count_client(&sum, posting->visit, visits_at(visits, visits_find(visits, y)));
    }
    return sum;
}

/* No more than `unheld` clients can be missing from those that are held. */
static struct estimate scale_up(const struct replica *replica, struct held_overlap clients,
                                double unheld)
{
    double held = clients.held;
    double rate = sample_rate(replica->level);
    if (unheld == 0 || rate == 0)
        return (struct estimate){held, 0, held, held + unheld};
    struct estimate all =
        threshold_scale_up(held - clients.by_chance, clients.by_chance, clients.by_chance, rate);
    all.high = fmin(fmax(all.high, held + SELDOM_MISSED / rate), held + unheld);
    all.value = fmin(all.value, all.high);
    all.low = fmin(all.low, all.high);
    return all;
}

static struct estimate clients_of(const struct replica *replica, uint32_t server)
{
    const struct held_totals *totals = &replica->held.servers.items[server];
    return scale_up(replica, (struct held_overlap){totals->clients, totals->chance_clients},
                    replica_unheld(replica, server));
}

struct overlap overlap_estimate(const struct replica *replica, uint32_t x, uint32_t y,
                                struct held_overlap held)
{
    struct estimate a = clients_of(replica, x);
    struct estimate b = clients_of(replica, y);
    struct estimate shared =
        scale_up(replica, held, (double)replica_unheld(replica, x) + replica_unheld(replica, y));
    shared.value = fmin(shared.value, fmin(a.value, b.value));
    return (struct overlap){shared, {a.value + b.value, 0, a.low + b.low, a.high + b.high}};
}

double overlap_jaccard(double shared, double sizes)
{
    return shared > 0 ? shared / fmax(sizes - shared, shared) : 0;
}

static bool meets(const struct pair_query *query, double shared, double sizes)
{
    return shared >= (double)query->shared && overlap_jaccard(shared, sizes) >= query->jaccard;
}

struct verdict overlap_judge(const struct pair_query *query, struct overlap overlap)
{
    return (struct verdict){meets(query, overlap.shared.value, overlap.sizes.value),
                            meets(query, overlap.shared.low, overlap.sizes.high),
                            meets(query, overlap.shared.high, overlap.sizes.low)};
}

/* A pair needs at least J times either server's clients, so only small servers can go unseen. */
double overlap_most_unseen(const struct pair_query *query, const struct replica *replica)
{
    constexpr double never_all_missed = 14;
    double small = 0;
    for (uint32_t i = 0; i < replica->names.count; i++)
        small += replica_sketch(replica, i)->total &&
                 fmax((double)query->shared, query->jaccard * clients_of(replica, i).low) *
                         sample_rate(replica->level) <
                     never_all_missed;
    return small * (small - 1) / 2;
}
