#include "sketch/pairs/top_pairs.h"

#include "sketch/pairs/groups.h"

void top_pairs_start(struct top_pairs *top, const struct names *names)
{
    top->names = names;
    top->kept.count = top->strongest = 0;
    top->least_kept = 1;
    quantiles_clear(&top->quantiles);
}

static int by_name(const struct names *names, uint32_t a, uint32_t b)
{
    return a == b ? 0 : server_name_order(names_get(names, a), names_get(names, b));
}

static int strongest_first(const void *left, const void *right, void *names)
{
    const struct ranked_pair *a = left;
    const struct ranked_pair *b = right;
    if (a->similarity != b->similarity)
        return a->similarity > b->similarity ? -1 : 1;
    return a->x != b->x ? by_name(names, a->x, b->x) : by_name(names, a->y, b->y);
}

static void trim(struct top_pairs *top)
{
    if (top->kept.count > 1)
        qsort_r(top->kept.items, top->kept.count, sizeof *top->kept.items, strongest_first,
                (void *)top->names);
    if (top->kept.count >= top->length) {
        top->kept.count = top->length;
        top->least_kept = array_last(&top->kept)->similarity;
    }
}

void top_pairs_offer(struct top_pairs *top, struct ranked_pair pair, bool listable)
{
    quantiles_add(&top->quantiles, pair.similarity, 1);
    top->strongest = pair.similarity > top->strongest ? pair.similarity : top->strongest;
    if (!listable || pair.similarity < top->least_kept)
        return;
    if (by_name(top->names, pair.x, pair.y) > 0)
        pair = (struct ranked_pair){pair.similarity, pair.y, pair.x};
    array_add(&top->kept, pair);
    if (top->kept.count / 2 >= top->length)
        trim(top);
}

void top_pairs_finish(struct top_pairs *top, uint64_t all, uint64_t quantiles[QUANTILE_COUNT])
{
    static const double fractions[] = {0.5, 0.9, 0.99};
    trim(top);
    if (all > top->quantiles.weight)
        quantiles_add(&top->quantiles, 0, all - top->quantiles.weight);
    for (size_t i = 0; i < countof(fractions); i++) {
        uint64_t value = quantiles_at(&top->quantiles, fractions[i]);
        quantiles[i] = value < top->strongest ? value : top->strongest;
    }
    quantiles[QUANTILE_100] = top->strongest;
}
