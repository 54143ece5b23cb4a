#include "sketch/pairs/threshold.h"

#include <math.h>

/* Bounds lie this many standard deviations from an estimate. */
constexpr double deviations = 3;

/* A client that is not held has fewer requests than this over the sample's rate. */
constexpr double most_unheld = 4;

/* Each client in common adds at least 1 to a similarity. */
struct threshold threshold_for(const struct pair_query *query)
{
    return (struct threshold){*query, pair_query_has_threshold(query)
                                          ? fmax(fmax(query->tau, (double)query->shared), 1)
                                          : INFINITY};
}

/* The nudge lets identical vectors reach a cosine of 1 despite rounding. */
static double needed(const struct threshold *threshold, double x_norm, double y_norm)
{
    double for_cosine = threshold->query.cosine * x_norm * y_norm * (1 - 1e-12);
    return for_cosine > threshold->floor ? for_cosine : threshold->floor;
}

static struct norm norm_of(const struct threshold *threshold, uint32_t server)
{
    return threshold->query.cosine > 0 ? threshold->norms.items[server] : (struct norm){};
}

double threshold_least(const struct threshold *threshold, uint32_t x, uint32_t y)
{
    return needed(threshold, norm_of(threshold, x).least, norm_of(threshold, y).least);
}

/* With few terms the error is skewed as a Poisson count is, so the upper bound is further off. */
struct estimate threshold_scale_up(double certain, double seen, double squares, double rate)
{
    if (seen <= 0)
        return (struct estimate){certain, 0, certain, certain};
    double value = certain + seen / rate;
    double noise = sqrt(fmax(squares, 0) * (1 - rate)) / rate;
    double skew = deviations * deviations / 3 * squares / seen * (1 - rate) / rate;
    return (struct estimate){value, noise, fmax(value - deviations * noise, certain + seen),
                             value + deviations * noise + skew};
}

bool threshold_count(struct threshold *threshold, uint32_t x, uint32_t y,
                     struct estimate similarity, struct verdict overlap)
{
    struct score *score = &threshold->score;
    struct norm a = norm_of(threshold, x);
    struct norm b = norm_of(threshold, y);
    bool is_over = overlap.met && similarity.value >= needed(threshold, a.value, b.value);
    score->pairs += is_over;
    if (is_over)
        score->too_many += !overlap.surely || similarity.low < needed(threshold, a.high, b.high);
    else
        score->too_few += overlap.possibly && similarity.high >= needed(threshold, a.low, b.low);
    score->noise_squares += similarity.noise * similarity.noise;
    score->noise_count += similarity.noise > 0;
    return is_over;
}

/* If a pair needs m clients of this size to be over the threshold, then for each time that one of
 * them is in the sample, none is in (1 - rate) / (m * rate) times. */
void threshold_note_sample(struct threshold *threshold, uint32_t x, uint32_t y, double certain,
                           double seen, double squares, double rate)
{
    constexpr double few_clients = 3;
    constexpr double never_all_missed = 10;
    double lacking =
        needed(threshold, norm_of(threshold, x).low, norm_of(threshold, y).low) - certain;
    if (lacking <= 0 || seen * seen >= few_clients * squares)
        return;
    double expected = fmax(lacking * seen / squares, 1) * rate;
    if (expected > never_all_missed)
        return;
    double missed = (1 - rate) / expected;
    threshold->score.unseen += missed;
    threshold->score.unseen_variance += missed * (missed + 1);
}

/* Some clients that each make a pair, or at a low threshold many, may all be outside the sample. */
static double unseen_pairs(const struct threshold *threshold, double rate)
{
    double servers_reached = most_unheld / rate / sqrt(threshold->floor);
    double pairs_made =
        threshold->query.cosine > 0 ? 1 : fmax(servers_reached * (servers_reached - 1) / 2, 1);
    return threshold->score.unseen + deviations * sqrt(threshold->score.unseen_variance) +
           SELDOM_MISSED * (1 - rate) / rate * pairs_made;
}

uint64_t threshold_unsure(const struct threshold *threshold, double rate, double most_unseen)
{
    const struct score *score = &threshold->score;
    double too_few = (double)score->too_few +
                     (rate > 0 ? ceil(fmin(unseen_pairs(threshold, rate), most_unseen)) : 0);
    return (uint64_t)fmax(fmin(too_few, (double)(score->at_most - score->pairs)),
                          (double)score->too_many);
}
