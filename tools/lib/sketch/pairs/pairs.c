#include "sketch/pairs/pairs.h"

#include "sketch/pairs/contributors.h"
#include "sketch/pairs/overlap.h"
#include "sketch/pairs/reach.h"
#include "sketch/pairs/textbook.h"
#include "sketch/pairs/threshold.h"
#include "sketch/pairs/top_pairs.h"

#include <math.h>

struct pair_finder {
    struct replica replica;
    struct products products;
    struct textbook textbook;
    struct threshold threshold;
    struct top_pairs top;
    struct groups groups;
    struct contributors contributors;
    struct overlap_row overlaps;
    struct reach reach;
    double rate;      /* of the sample */
    uint64_t certain; /* pairs that their held counts alone carry over the threshold */

    struct findings findings;
    ARRAY(struct group) named_groups;
    ARRAY(struct slice) group_names;
};

bool pair_query_check(const struct pair_query *query)
{
    return pair_query_has_threshold(query) || query->list || query->reach ||
           error_set("give --tau or --cosine, --shared, --jaccard or --reach, or --list 10 to see "
                     "what would be a good threshold");
}

bool pairs_apply(struct pair_finder *finder, const struct snapshot *snapshot)
{
    struct replica *replica = &finder->replica;
    if (!replica_name_servers(replica, snapshot))
        return false;
    products_expect(&finder->products, &replica->held, snapshot, replica->names.count);
    return replica_apply(replica, snapshot);
}

struct replica *pairs_replica(struct pair_finder *finder)
{
    return &finder->replica;
}

static struct norm norm_of(const struct pair_finder *finder, uint32_t server)
{
    const struct replica *replica = &finder->replica;
    const struct held_totals *totals = &replica->held.servers.items[server];
    double unheld = replica_unheld(replica, server);
    double held = (double)totals->squares;
    double least = held + unheld;
    struct estimate squares = {held, 0, held, held};
    if (unheld > 0 && replica->level == SAMPLE_NONE) {
        const struct shape *shape = replica->sketches.shape;
        const struct remainder *remainder = &replica->remainders.items[server];
        double doubt = 5 * sqrt(2.0 / shape->width / shape->depth);
        double value = held + remainder->rest.squares;
        least = fmax(least, value - doubt * remainder->rest.squares);
        squares =
            (struct estimate){value, 0, least, fmax(value, remainder->whole.squares * (1 + doubt))};
    } else if (unheld > 0) {
        squares = threshold_scale_up((double)totals->certain_squares,
                                     (double)(totals->squares - totals->certain_squares),
                                     totals->variance, finder->rate);
    }
    return (struct norm){sqrt(fmax(squares.value, least)), sqrt(fmax(squares.low, least)),
                         sqrt(fmax(squares.high, least)), sqrt(least)};
}

static uint64_t textbook_of(struct pair_finder *finder, uint32_t x, uint32_t y)
{
    struct replica *replica = &finder->replica;
    return sketches_textbook(&replica->sketches, replica_sketch(replica, x),
                             replica_sketch(replica, y), 0);
}

/* Whether similarities come from the cells, and not from held counts alone. */
static bool goes_by_cells(const struct pair_finder *finder)
{
    return finder->threshold.query.textbook || finder->replica.level == SAMPLE_NONE;
}

static uint64_t rounded(double similarity)
{
    return (uint64_t)fmin(similarity + 0.5, 0x1.fffffffffffffp63);
}

/* Held counts are gone through a row at a time, and cells in any order. */
static struct verdict judge_overlap(struct pair_finder *finder, uint32_t x, uint32_t y)
{
    struct held_overlap held = goes_by_cells(finder) || finder->replica.held.overlaps
                                   ? overlap_between(&finder->products, x, y)
                                   : finder->overlaps.with.items[y];
    return overlap_judge(&finder->threshold.query, overlap_estimate(&finder->replica, x, y, held));
}

/* `whole` is the similarity as a whole number, which a double may not hold. */
static void weigh(struct pair_finder *finder, uint32_t x, uint32_t y, struct estimate similarity,
                  uint64_t whole)
{
    const struct pair_query *query = &finder->threshold.query;
    bool is_over =
        threshold_count(&finder->threshold, x, y, similarity,
                        pair_query_has_overlap(query) ? judge_overlap(finder, x, y) : VERDICT_MET);
    if (is_over)
        groups_join(&finder->groups, x, y, similarity.value);
    if (query->list)
        top_pairs_offer(&finder->top, (struct ranked_pair){whole, x, y},
                        is_over || !pair_query_has_threshold(query));
}

static struct estimate capped(struct estimate estimate, double bound)
{
    return (struct estimate){fmin(estimate.value, bound), estimate.noise, fmin(estimate.low, bound),
                             fmin(estimate.high, bound)};
}

/* Two servers whose counts are all held are exact, whatever the others are. */
static struct estimate scale_up(const struct pair_finder *finder, uint32_t x,
                                const struct held_product *product)
{
    double held = (double)product->certain + product->by_chance;
    if (!replica_unheld(&finder->replica, x) && !replica_unheld(&finder->replica, product->other))
        return (struct estimate){held, 0, held, held};
    return threshold_scale_up((double)product->certain, product->by_chance, product->squares,
                              finder->rate);
}

static void take_held(struct pair_finder *finder, uint32_t x, const struct held_product *product)
{
    struct replica *replica = &finder->replica;
    struct threshold *threshold = &finder->threshold;
    uint32_t y = product->other;
    double least = threshold_least(threshold, x, y);
    double held = (double)product->certain + product->by_chance;
    if (goes_by_cells(finder)) {
        finder->certain +=
            held >= least && (!replica->level || threshold->query.cosine == 0) &&
            (!pair_query_has_overlap(&threshold->query) || judge_overlap(finder, x, y).surely);
        return;
    }
    if (held >= least && !replica_is_busy(replica, x) && !replica_is_busy(replica, y))
        threshold->score.at_most++;
    if (product->by_chance == 0) {
        weigh(finder, x, y, (struct estimate){held, 0, held, held}, product->certain);
        return;
    }
    struct estimate similarity = scale_up(finder, x, product);
    if (similarity.noise > 0)
        threshold_note_sample(threshold, x, y, (double)product->certain, product->by_chance,
                              product->squares, finder->rate);
    if (held < least && similarity.high >= least)
        similarity = capped(similarity, (double)textbook_of(finder, x, y));
    weigh(finder, x, y, similarity, rounded(similarity.value));
}

static bool could_matter(void *context, uint32_t x, uint32_t y, uint64_t bound)
{
    const struct pair_finder *finder = context;
    return (replica_is_busy(&finder->replica, x) || replica_is_busy(&finder->replica, y)) &&
           ((goes_by_cells(finder) && finder->threshold.query.list) ||
            (double)bound >= threshold_least(&finder->threshold, x, y));
}

static struct estimate by_cells(struct pair_finder *finder, uint32_t x, uint32_t y, double bound)
{
    if (finder->threshold.query.textbook)
        return (struct estimate){bound, 0, bound, bound};
    double held = (double)products_between(&finder->products, x, y).certain;
    return capped(replica_estimate(&finder->replica, x, y, held), bound);
}

static void take_bounded(void *context, uint32_t x, uint32_t y, uint64_t bound)
{
    struct pair_finder *finder = context;
    finder->threshold.score.at_most += (double)bound >= threshold_least(&finder->threshold, x, y);
    if (!goes_by_cells(finder))
        return;
    struct estimate similarity = by_cells(finder, x, y, (double)bound);
    weigh(finder, x, y, similarity,
          similarity.value < (double)bound ? rounded(similarity.value) : bound);
}

struct pair_finder *pairs_create(const struct pair_query *query, const struct shape *shape)
{
    struct pair_finder *finder = memory_zeroed(1, sizeof *finder);
    finder->replica.sketches.shape = shape;
    finder->replica.needs_sketches = query->textbook;
    finder->replica.held.wants_overlaps = pair_query_has_overlap(query);
    finder->replica.held.wants_labels = query->list || query->reach;
    finder->textbook = (struct textbook){&finder->replica.sketches, .could_matter = could_matter,
                                         take_bounded, finder};
    finder->threshold = threshold_for(query);
    finder->top.length = query->list;
    return finder;
}

void pairs_destroy(struct pair_finder *finder)
{
    replica_free(&finder->replica);
    products_free(&finder->products);
    textbook_free(&finder->textbook);
    groups_free(&finder->groups);
    array_free(&finder->threshold.norms);
    array_free(&finder->top.kept);
    array_free(&finder->contributors.sums);
    array_free(&finder->overlaps.with);
    array_free(&finder->reach.clients);
    array_free(&finder->named_groups);
    array_free(&finder->group_names);
    memory_free(finder);
}

/* Through a sample, a pair may be estimated at far more than its held counts give. */
static void start(struct pair_finder *finder)
{
    constexpr double margin = 8;
    struct replica *replica = &finder->replica;
    struct threshold *threshold = &finder->threshold;
    replica_prepare(replica);
    finder->rate = sample_rate(replica->level);
    finder->certain = 0;
    threshold_clear(threshold);
    threshold->norms.count = 0;
    for (uint32_t i = 0; threshold->query.cosine > 0 && i < replica->names.count; i++)
        array_add(&threshold->norms, norm_of(finder, i));
    if (threshold->query.list)
        top_pairs_start(&finder->top, &replica->names);
    double floor = threshold->query.list ? 1 : threshold->floor;
    products_start(&finder->products, &replica->held, !replica->level,
                   replica->level ? fmax(floor * finder->rate / margin, 1) : floor * (1 - 1e-12),
                   (uint64_t)fmin(floor * (1 - 1e-12) + 1e-6, 1e19));
}

static uint64_t all_pairs_in(const struct replica *replica)
{
    return replica->present * (replica->present - UINT64_C(1)) / 2;
}

/* After the held counts have been searched. If those are exact, the sketches have nothing to add
 * when every pair is over already, or when it is clients in common that count. */
static bool is_bounded_by_counts(const struct pair_finder *finder)
{
    return !finder->replica.level && !goes_by_cells(finder) &&
           (pair_query_has_overlap(&finder->threshold.query) ||
            finder->threshold.score.pairs == all_pairs_in(&finder->replica));
}

static void search(struct pair_finder *finder)
{
    struct replica *replica = &finder->replica;
    const struct pair_query *query = &finder->threshold.query;
    struct top_pairs *top = &finder->top;
    bool by_cells = goes_by_cells(finder);
    bool has_exact_quantiles = query->list && !by_cells && !replica->level;
    bool by_overlap = pair_query_has_overlap(query) && !by_cells && !replica->held.overlaps;
    for (uint32_t x; products_next_row(&finder->products, &x);) {
        if (by_overlap)
            overlap_fill_row(&finder->overlaps, &finder->products, x);
        ARRAY_EACH (product, &finder->products.row) {
            if (has_exact_quantiles && product->certain <= top->strongest &&
                (pair_query_has_threshold(query)
                     ? (double)product->certain < finder->threshold.floor
                     : product->certain < top->least_kept))
                quantiles_add(&top->quantiles, product->certain, 1);
            else
                take_held(finder, x, product);
        }
        if (by_overlap)
            overlap_clear_row(&finder->overlaps, &finder->products);
    }
    finder->textbook.floor = by_cells && query->list ? 1 : finder->threshold.floor;
    finder->textbook.lists = by_cells         ? LISTS_ESTIMATED
                             : replica->level ? LISTS_BOUNDED
                                              : LISTS_SKIPPED;
    if (replica->sketches.keeps_lists && finder->textbook.floor < INFINITY &&
        !is_bounded_by_counts(finder))
        textbook_search(&finder->textbook);
}

static struct listed_pair describe(struct pair_finder *finder, struct ranked_pair pair,
                                   bool in_detail)
{
    struct replica *replica = &finder->replica;
    bool bounded = replica_is_busy(replica, pair.x) || replica_is_busy(replica, pair.y);
    uint64_t at_most = bounded ? textbook_of(finder, pair.x, pair.y) : pair.similarity;
    uint64_t similarity = pair.similarity < at_most ? pair.similarity : at_most;
    struct listed_pair listed = {
        .a = names_get(&replica->names, pair.x),
        .b = names_get(&replica->names, pair.y),
        .similarity = similarity,
        .at_most = at_most,
        .cosine = fmin((double)similarity /
                           (norm_of(finder, pair.x).value * norm_of(finder, pair.y).value),
                       1),
    };
    if (!in_detail)
        return listed;
    struct group_span both = {(uint32_t[]){pair.x, pair.y}, 2, (double)similarity};
    listed.top_clients = contributors_find(&finder->contributors, &finder->products, &both);
    struct overlap overlap = overlap_estimate(replica, pair.x, pair.y,
                                              overlap_between(&finder->products, pair.x, pair.y));
    bool has_cells_only = replica->level == SAMPLE_NONE && overlap.shared.high > overlap.shared.low;
    listed.shared = has_cells_only ? 0 : rounded(overlap.shared.value);
    listed.jaccard = overlap_jaccard(overlap.shared.value, overlap.sizes.value);
    return listed;
}

struct listed_pair pairs_describe(struct pair_finder *finder, uint32_t x, uint32_t y, double *noise)
{
    start(finder);
    struct held_product product = products_between(&finder->products, x, y);
    struct estimate similarity =
        goes_by_cells(finder) ? by_cells(finder, x, y, INFINITY) : scale_up(finder, x, &product);
    *noise = similarity.noise;
    uint64_t whole = finder->replica.level ? rounded(similarity.value) : product.certain;
    return describe(finder, (struct ranked_pair){whole, x, y}, true);
}

struct listed_pair pairs_listed(struct pair_finder *finder, size_t place)
{
    uint64_t detailed = finder->threshold.query.detailed;
    return describe(finder, finder->top.kept.items[place], !detailed || place < detailed);
}

static void report_groups(struct pair_finder *finder)
{
    groups_collect(&finder->groups, &finder->replica.names);
    finder->named_groups.count = finder->group_names.count = 0;
    array_reserve(&finder->group_names, finder->groups.members.count);
    ARRAY_EACH (span, &finder->groups.spans) {
        struct group group = {span->size, finder->group_names.items + finder->group_names.count,
                              .pairs = span->pairs};
        if (finder->groups.spans.count == 1) /* at tau 0, not every pair was joined */
            group.pairs = finder->threshold.score.pairs;
        for (uint32_t i = 0; i < span->size; i++)
            array_add(&finder->group_names, names_get(&finder->replica.names, span->servers[i]));
        if (finder->threshold.query.list)
            group.top_clients = contributors_find(&finder->contributors, &finder->products, span);
        array_add(&finder->named_groups, group);
    }
    finder->findings.groups = finder->named_groups.items;
    finder->findings.group_count = finder->named_groups.count;
}

uint64_t pairs_similarity(const struct pair_finder *finder, size_t place)
{
    return finder->top.kept.items[place].similarity;
}

const struct findings *pairs_group_listed(struct pair_finder *finder, double tau)
{
    ARRAY_EACH (pair, &finder->top.kept) {
        if ((double)pair->similarity < tau)
            break;
        groups_join(&finder->groups, pair->x, pair->y, (double)pair->similarity);
        finder->findings.at_most = finder->findings.pairs = ++finder->threshold.score.pairs;
    }
    report_groups(finder);
    return &finder->findings;
}

/* The most pairs that servers could be in through the requests that were left out. */
static uint64_t omitted_pairs(struct pair_finder *finder)
{
    const struct replica *replica = &finder->replica;
    double floor = finder->threshold.floor;
    double largest = (double)replica->omitted.largest;
    double omitted = (double)replica->omitted.servers;
    double partners = largest * largest >= floor ? (omitted - 1) / 2 : 0;
    for (uint32_t i = 0; omitted > 0 && i < replica->names.count; i++)
        partners += largest * (largest + sqrt((double)replica->held.servers.items[i].squares) +
                               replica_unheld(replica, i)) >=
                    floor;
    return (uint64_t)fmin(omitted * partners, 1e18);
}

/* Searches see only pairs that share something, and tau 0 takes in the others too. */
static void count_every_pair(struct pair_finder *finder, uint64_t all_pairs)
{
    for (uint32_t i = 0, first = NAMES_ABSENT; i < finder->replica.names.count; i++) {
        if (replica_sketch(&finder->replica, i)->total && first != NAMES_ABSENT)
            groups_join(&finder->groups, first, i, 0);
        else if (replica_sketch(&finder->replica, i)->total)
            first = i;
    }
    finder->certain = finder->threshold.score.pairs = finder->threshold.score.at_most = all_pairs;
    finder->threshold.score.too_many = 0;
}

const struct findings *pairs_find(struct pair_finder *finder)
{
    const struct replica *replica = &finder->replica;
    const struct pair_query *query = &finder->threshold.query;
    struct score *score = &finder->threshold.score;
    start(finder);
    search(finder);
    uint64_t all_pairs = all_pairs_in(replica);
    if (query->tau == 0 && query->cosine == 0 && !pair_query_has_overlap(query))
        count_every_pair(finder, all_pairs);
    if (score->pairs > score->at_most || is_bounded_by_counts(finder))
        score->at_most = score->pairs;
    double most_unseen = replica->level && pair_query_has_overlap(query)
                             ? overlap_most_unseen(query, replica)
                             : INFINITY;
    uint64_t unsure =
        query->textbook
            ? score->pairs - finder->certain
            : threshold_unsure(&finder->threshold, replica->level ? finder->rate : 0, most_unseen);
    uint64_t omitted = omitted_pairs(finder);
    finder->findings = (struct findings){
        .servers = replica->present,
        .pairs = score->pairs,
        .at_most = score->at_most + omitted,
        .unsure = unsure + omitted,
        .cause = !replica->level || query->textbook ? CAUSE_NONE
                 : replica->imported                ? CAUSE_EXPORT
                                                    : CAUSE_HOLD,
        .noise = score->noise_count > 0 ? sqrt(score->noise_squares / score->noise_count) : 0,
    };
    if (query->list)
        top_pairs_finish(&finder->top, all_pairs, finder->findings.quantiles);
    finder->findings.listed_count = finder->top.kept.count;
    report_groups(finder);
    if (query->reach)
        reach_find(&finder->reach, query, replica, &finder->findings);
    return &finder->findings;
}
