#include "sketch/pairs/threshold.h"

#include <math.h>
#include <stdlib.h>

static double larger(double a, double b)
{
    return a > b ? a : b;
}

/* What the list and the largest quantile need a pair to reach. */
static double list_floor(const struct threshold *judge)
{
    if (!judge->query.list)
        return INFINITY;
    bool thresholded = pair_query_has_threshold(&judge->query);
    return (double)(thresholded ? judge->strongest + 1 : judge->least_kept);
}

static void set_floor(struct threshold *judge)
{
    bool thresholded = pair_query_has_threshold(&judge->query);
    judge->floor = fmin(thresholded ? larger(judge->query.tau, 1) : INFINITY, list_floor(judge));
}

void threshold_start(struct threshold *judge)
{
    judge->pairs = judge->at_most = judge->strongest = 0;
    judge->noise_squares = judge->noise_count = judge->worst_doubt = 0;
    judge->kept_count = 0;
    judge->faintest = nullptr;
    judge->least_kept = 1;
    if (judge->quantiles)
        quantiles_clear(judge->quantiles);
    set_floor(judge);
}

/* The similarity that puts a pair over the threshold. If `cautious`, it allows for estimated norms
 * being too high, so that the textbook count misses no pair. */
static double threshold_of(struct threshold *judge, struct member *x, struct member *y,
                           bool cautious)
{
    const struct pair_query *query = &judge->query;
    if (query->cosine == 0)
        return query->tau == PAIRS_NO_TAU ? INFINITY : larger(query->tau, 1);
    member_study(x, judge->roster);
    member_study(y, judge->roster);
    double norms = cautious ? x->lowest_norm * y->lowest_norm : x->norm * y->norm;
    /* The nudge lets identical vectors reach a cosine of 1 despite rounding. */
    return larger(larger(query->tau, 1), query->cosine * norms * (1 - 1e-12));
}

bool threshold_could_matter(struct threshold *judge, struct member *x, struct member *y,
                            uint64_t bound)
{
    if ((double)bound < judge->floor)
        return false;
    return judge->query.cosine == 0 || (double)bound >= list_floor(judge) ||
           (double)bound >= threshold_of(judge, x, y, true);
}

static struct member *faintest_of(struct roster *roster)
{
    struct member *faintest = roster->members;
    for (struct member *member = faintest; member < roster->members + roster->count; member++) {
        member_study(member, roster);
        faintest = member->lowest_norm < faintest->lowest_norm ? member : faintest;
    }
    return faintest;
}

uint64_t threshold_least_for(struct threshold *judge, struct member *x)
{
    double least = judge->floor;
    if (judge->query.cosine > 0) {
        judge->faintest = judge->faintest ? judge->faintest : faintest_of(judge->roster);
        least = fmin(list_floor(judge), threshold_of(judge, x, judge->faintest, true));
    }
    return (uint64_t)fmin(larger(least * (1 - 1e-12), 1), 1e19);
}

bool threshold_needs_textbook(struct threshold *judge, struct member *x, struct member *y,
                              uint64_t similarity)
{
    bool listable = judge->query.list && similarity >= judge->least_kept;
    return judge->query.textbook || listable ||
           (pair_query_has_threshold(&judge->query) &&
            (double)similarity < threshold_of(judge, x, y, true));
}

static int strongest_first(const void *left, const void *right)
{
    const struct measured_pair *a = left;
    const struct measured_pair *b = right;
    if (a->similarity != b->similarity)
        return a->similarity > b->similarity ? -1 : 1;
    int order = server_name_order(a->x->sketch->name, b->x->sketch->name);
    return order ? order : server_name_order(a->y->sketch->name, b->y->sketch->name);
}

void threshold_trim(struct threshold *judge)
{
    if (judge->kept_count > 1)
        qsort(judge->kept, judge->kept_count, sizeof *judge->kept, strongest_first);
    if (judge->kept_count && judge->kept_count >= judge->query.list) {
        judge->kept_count = judge->query.list;
        judge->least_kept = judge->kept[judge->kept_count - 1].similarity;
    }
}

static void keep(struct threshold *judge, const struct measured_pair *pair)
{
    MEMORY_RESERVE(judge->kept, judge->kept_capacity, judge->kept_count + 1);
    struct measured_pair *kept = &judge->kept[judge->kept_count++];
    *kept = *pair;
    if (server_name_order(pair->x->sketch->name, pair->y->sketch->name) > 0) {
        kept->x = pair->y;
        kept->y = pair->x;
    }
    if (judge->kept_count / 2 >= judge->query.list)
        threshold_trim(judge);
}

/* Counts the pair, and says whether it is over the threshold. */
static bool count(struct threshold *judge, const struct measured_pair *pair)
{
    if ((double)pair->at_most < threshold_of(judge, pair->x, pair->y, true))
        return false;
    judge->at_most++;
    double threshold = threshold_of(judge, pair->x, pair->y, false);
    if (fabs((double)pair->similarity - threshold) < 3 * pair->noise)
        judge->worst_doubt = larger(judge->worst_doubt, pair->noise / threshold);
    if ((double)pair->similarity < threshold)
        return false;
    judge->pairs++;
    groups_join(judge->groups, pair->x, pair->y, pair->unexplained);
    return true;
}

void threshold_pair(struct threshold *judge, const struct measured_pair *pair)
{
    bool listable = !pair_query_has_threshold(&judge->query) || count(judge, pair);
    if (!judge->query.list)
        return;
    if (listable && pair->similarity >= judge->least_kept)
        keep(judge, pair);
    if (pair->similarity > judge->strongest)
        judge->strongest = pair->similarity;
    set_floor(judge);
}

void threshold_survey(struct threshold *judge, const struct measured_pair *pair, uint64_t weight)
{
    judge->noise_squares += pair->noise * pair->noise * (double)weight;
    judge->noise_count += (double)weight;
    if (judge->quantiles)
        quantiles_add(judge->quantiles, pair->similarity, weight);
}

struct measured_pair threshold_measure(const struct threshold *judge, struct member *x,
                                       struct member *y, uint64_t at_most, uint64_t known,
                                       struct estimate rest)
{
    double sum = (double)known + rest.value + 0.5;
    uint64_t similarity = judge->query.textbook || sum >= (double)at_most ? at_most : (uint64_t)sum;
    double unexplained = larger((double)similarity - (double)known, 0);
    return (struct measured_pair){x, y, similarity, at_most, rest.noise, unexplained};
}
