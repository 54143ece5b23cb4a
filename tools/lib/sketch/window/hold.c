#include "sketch/window/hold.h"

#include "base/containers/keyed_sort.h"
#include "sketch/sets/distinct.h"

#include <math.h>

/* A client is heavy once it has this many requests for each that the sample would be expected to
 * have. */
constexpr double heavy_factor = 3;

/* Several standard errors of the number of different counts, so that what fits is never thinned. */
constexpr double tolerance = 1.03;

/* Thinning closed panes makes readers start again, so it leaves room for the next slides. */
constexpr double headroom = 0.94;

constexpr size_t PROBES = 4096;

/* A choice of panes. */
struct victims {
    struct pane_span panes;
    bool only_open;
    uint64_t least_rows;
};

static bool is_victim(const struct victims *victims, const struct pane *pane)
{
    return pane->rows >= victims->least_rows && (pane->is_open || !victims->only_open);
}

static size_t held_by(const struct victims *victims)
{
    size_t held = 0;
    ARRAY_EACH (pane, &victims->panes)
        held += is_victim(victims, pane) ? pane->held.count : 0;
    return held;
}

/* It looks at one in `stride` of them, chosen by hash. */
static double count_different(struct pane_span panes, uint64_t hold)
{
    static const struct distinct_rules rules = {DISTINCT_ULL, .precision = 16};
    uint64_t stride = hold / (1 << 16) + 1;
    uint64_t limit = UINT64_MAX / stride;
    struct distinct counter = {};
    ARRAY_EACH (pane, &panes) {
        for (size_t i = 0; i < pane->held.count;) {
            uint64_t chosen[256];
            size_t count = 0;
            for (; i < pane->held.count && count < countof(chosen); i++) {
                chosen[count] = count_hash(pane->held.items[i]);
                count += chosen[count] <= limit;
            }
            for (size_t j = 0; j < count; j++)
                chosen[j] = hash_word(chosen[j], 0);
            distinct_add(&counter, &rules, chosen, count);
        }
    }
    double different = (double)distinct_estimate(&counter, &rules) * (double)stride;
    distinct_free(&counter);
    return different;
}

/* Until now every row has been held, so the loads start complete. */
static void start_loads(struct pane_span panes, struct pane_context *context, uint64_t hold)
{
    context->load = client_load_create(hold);
    ARRAY_EACH (pane, &panes) {
        pane_sift(pane, context, 0, true);
        pane_settle(pane, context, !pane->is_open);
    }
}

/* Some of the victims' counts, evenly spaced, from which to foresee what thinning would leave. */
struct forecast {
    struct probe {
        uint32_t weight; /* its client's, less the noise; 0 if it is held by chance */
        uint8_t level;
        bool by_chance;
    } probes[2 * PROBES];
    size_t count;
    double each; /* counts that a probe stands for */
    uint32_t noise;
    uint32_t least_heavy; /* a lower weight would let heavy clients crowd the sample out */
};

static void take_probes(struct forecast *forecast, const struct victims *victims,
                        const struct pane_context *context)
{
    size_t held = held_by(victims);
    size_t stride = held / PROBES + 1;
    size_t next = 0;
    forecast->count = 0;
    forecast->noise = client_load_noise(&context->load);
    ARRAY_EACH (pane, &victims->panes) {
        if (!is_victim(victims, pane))
            continue;
        for (; next < pane->held.count; next += stride) {
            struct count count = pane->held.items[next];
            bool by_chance = count.server & COUNT_BY_CHANCE;
            uint32_t load =
                client_load_add(&context->load, hash_word(count.key, context->shape->hash_seed), 0);
            uint32_t weight = by_chance || load < forecast->noise ? 0 : load - forecast->noise;
            forecast->probes[forecast->count++] =
                (struct probe){weight, (uint8_t)pane->level, by_chance};
        }
        next -= pane->held.count;
    }
    forecast->each = forecast->count ? (double)held / (double)forecast->count : 0;
}

static void limit_heavy(struct forecast *forecast, double most)
{
    static struct keyed weights[2 * PROBES];
    size_t nth = (size_t)fmin(most / forecast->each, 2 * PROBES);
    for (size_t i = 0; i < forecast->count; i++)
        weights[i] = (struct keyed){(uint64_t)~forecast->probes[i].weight << 32 | i};
    forecast->least_heavy = 0;
    if (nth >= forecast->count)
        return;
    keyed_select(weights, forecast->count, nth);
    forecast->least_heavy = ~(uint32_t)(weights[nth].key >> 32);
}

static uint32_t heavy_at(const struct forecast *forecast, unsigned level)
{
    double heavy = level < SAMPLE_NONE ? heavy_factor / sample_rate(level) : INFINITY;
    return (uint32_t)fmin(fmax(heavy, forecast->least_heavy + 1.0), UINT32_MAX);
}

static double left_at(const struct forecast *forecast, unsigned level)
{
    uint32_t heavy = heavy_at(forecast, level);
    double left = 0;
    for (const struct probe *probe = forecast->probes; probe < forecast->probes + forecast->count;
         probe++) {
        double rate = sample_rate(level > probe->level ? level : probe->level);
        if (probe->by_chance)
            left += level > probe->level ? rate / sample_rate(probe->level) : 1;
        else
            left += probe->weight >= heavy ? 1 : rate;
    }
    return left * forecast->each;
}

/* The lowest level at which the victims would hold `most` counts or fewer. */
static unsigned level_for(struct forecast *forecast, const struct victims *victims,
                          const struct pane_context *context, double most)
{
    take_probes(forecast, victims, context);
    limit_heavy(forecast, fmax(most, 0) * 2 / 3);
    unsigned low = 1;
    for (unsigned high = SAMPLE_NONE; low < high;) {
        unsigned middle = (low + high) / 2;
        if (left_at(forecast, middle) <= most)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Says whether a closed pane changed. */
static bool thin(const struct victims *victims, struct pane_context *context,
                 const struct forecast *forecast, unsigned level)
{
    bool closed_changed = false;
    uint32_t heavy = heavy_at(forecast, level);
    ARRAY_EACH (pane, &victims->panes) {
        if (!is_victim(victims, pane))
            continue;
        pane->level = level > pane->level ? level : pane->level;
        pane->heavy = heavy;
        pane_set_bar(pane, forecast->noise);
        pane_sift(pane, context, 0, false);
        pane->held_when_combined = pane->held.count; /* its repeats have just been looked at */
        if (pane->is_open)
            pane_tidy_labels(pane);
        else
            pane_seal(pane, context);
        closed_changed |= !pane->is_open;
    }
    return closed_changed;
}

/* How the panes stand. */
struct census {
    size_t held, held_open, largest_closed;
    uint64_t most_rows, open_rows;
    unsigned closed_level;
};

static struct census take_census(struct pane_span panes)
{
    struct census census = {};
    ARRAY_EACH (pane, &panes) {
        census.held += pane->held.count;
        census.most_rows = pane->rows > census.most_rows ? pane->rows : census.most_rows;
        if (pane->is_open) {
            census.held_open += pane->held.count;
            census.open_rows += pane->rows;
        } else {
            census.closed_level =
                pane->level > census.closed_level ? pane->level : census.closed_level;
            if (pane->held.count > census.largest_closed)
                census.largest_closed = pane->held.count;
        }
    }
    return census;
}

/* Under a steady load each new pane takes the place of an old one, and no closed pane changes. */
static bool thin_open_panes(struct forecast *forecast, struct pane_span panes,
                            struct pane_context *context, const struct census *census, double most)
{
    struct victims open = {panes, true, census->most_rows / 4};
    double others = (double)(census->held - held_by(&open));
    if (!census->closed_level || others >= most)
        return false;
    unsigned level = level_for(forecast, &open, context, most - others);
    if (level > census->closed_level)
        return false;
    /* It takes no more than the others have, or it would leave the next pane no room. */
    double even = census->closed_level -
                  floor(4 * log2((double)census->most_rows / (double)census->open_rows));
    thin(&open, context, forecast, others > 0.75 * most && even > level ? (unsigned)even : level);
    return take_census(panes).held < census->held;
}

/* Says whether a closed pane changed. */
static bool thin_to(struct pane_span panes, struct pane_context *context, double most,
                    unsigned least_level)
{
    static struct forecast forecast;
    struct census census = take_census(panes);
    if (!least_level && thin_open_panes(&forecast, panes, context, &census, most))
        return false;
    most *= headroom;
    struct victims victims = {panes, .least_rows = census.most_rows / 4};
    if ((double)(census.held - held_by(&victims)) > most * 0.9)
        victims.least_rows = 0;
    unsigned level =
        level_for(&forecast, &victims, context, most - (double)(census.held - held_by(&victims)));
    return thin(&victims, context, &forecast, level > least_level ? level : least_level);
}

bool hold_enforce(uint64_t hold, struct pane_span panes, struct pane_context *context, bool closing)
{
    /* A forecast may be wrong, so after some tries the level rises whatever it says. */
    constexpr unsigned TRIES = 4;
    double most_held = HOLD_REPEATS * (double)(hold > HOLD_USUAL ? hold : HOLD_USUAL);
    bool closed_changed = false;
    for (unsigned tries = 0; take_census(panes).held > hold; tries++) {
        double different = count_different(panes, hold);
        if (!closing && !tries && different < 0.8 * (double)take_census(panes).held) {
            ARRAY_EACH (pane, &panes) {
                if (pane->is_open) {
                    pane_combine(pane);
                    pane_tidy_labels(pane);
                }
            }
        }
        double held = (double)take_census(panes).held;
        if (different <= tolerance * (double)hold && held <= most_held)
            break;
        if (!context->load.counters)
            start_loads(panes, context, hold);
        unsigned least_level = tries < TRIES ? 0 : 4 * (tries - TRIES) + 1;
        closed_changed |= thin_to(panes, context, fmin(held * (double)hold / different, most_held),
                                  least_level < SAMPLE_NONE ? least_level : SAMPLE_NONE);
        if (!closing)
            break;
    }
    return closed_changed;
}

bool hold_has_few_repeats(struct pane *pane)
{
    return count_different((struct pane_span){pane, 1}, pane->held.count) >
           0.9 * (double)pane->held.count;
}

uint64_t hold_next_review(uint64_t hold, struct pane_span panes)
{
    struct census census = take_census(panes);
    uint64_t slack = census.closed_level && 4 * census.largest_closed < hold ? hold / 4 : hold;
    return hold == HOLD_ALL ? hold : (census.held > hold ? census.held : hold) + slack;
}
