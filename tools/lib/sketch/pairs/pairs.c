#include "sketch/pairs/pairs.h"

#include "sketch/pairs/contributors.h"
#include "sketch/pairs/dense_pairs.h"
#include "sketch/pairs/sparse_pairs.h"

#include <math.h>

/* The count is in doubt once noise is this fraction of the threshold; the epsilon then named
 * brings it down to the second. */
constexpr double doubtful_noise = 0.2;
constexpr double comfortable_noise = 0.1;

struct pair_finder {
    struct roster roster;
    struct threshold judge;
    struct groups groups;
    struct sparse_pairs sparse;
    struct contributors contributors;

    struct findings findings;
    struct listed_pair *listed;
    struct group *named_groups;
    struct slice *group_names;
    size_t listed_capacity, group_capacity, name_capacity;
};

bool pair_query_check(const struct pair_query *query)
{
    return pair_query_has_threshold(query) || query->list ||
           error_set("give --tau or --cosine, or --list 10 to see what would be a good threshold");
}

struct pair_finder *pairs_create(const struct pair_query *query)
{
    struct pair_finder *finder = memory_zeroed(1, sizeof *finder);
    finder->judge = (struct threshold){
        .query = *query,
        .roster = &finder->roster,
        .groups = &finder->groups,
        .quantiles = query->list ? memory_zeroed(1, sizeof(struct quantiles)) : nullptr,
    };
    return finder;
}

void pairs_destroy(struct pair_finder *finder)
{
    roster_free(&finder->roster);
    groups_free(&finder->groups);
    sparse_pairs_free(&finder->sparse);
    contributors_free(&finder->contributors);
    memory_free(finder->judge.quantiles);
    memory_free(finder->judge.kept);
    memory_free(finder->listed);
    memory_free(finder->named_groups);
    memory_free(finder->group_names);
    memory_free(finder);
}

/* Noise goes as the root of epsilon. The answer is rounded down to one digit. */
static double epsilon_for(const struct shape *shape, double doubt)
{
    if (doubt < doubtful_noise)
        return 0;
    double epsilon = shape->epsilon * pow(comfortable_noise / doubt, 2);
    double power = pow(10, floor(log10(epsilon)));
    return floor(epsilon / power) * power;
}

static void report_quantiles(struct pair_finder *finder, uint64_t all_pairs)
{
    static const double fractions[] = {0.5, 0.9, 0.99};
    struct quantiles *quantiles = finder->judge.quantiles;
    uint64_t strongest = finder->judge.strongest;
    if (all_pairs > quantiles->weight)
        quantiles_add(quantiles, 0, all_pairs - quantiles->weight);
    for (size_t i = 0; i < countof(fractions); i++) {
        uint64_t value = quantiles_at(quantiles, fractions[i]);
        finder->findings.quantiles[i] = value < strongest ? value : strongest;
    }
    finder->findings.quantiles[QUANTILE_100] = strongest;
}

static void report_list(struct pair_finder *finder)
{
    struct threshold *judge = &finder->judge;
    threshold_trim(judge);
    MEMORY_RESERVE(finder->listed, finder->listed_capacity, judge->kept_count);
    for (size_t i = 0; i < judge->kept_count; i++) {
        const struct measured_pair *pair = &judge->kept[i];
        struct group_span both = {(struct member *[]){pair->x, pair->y}, 2, pair->unexplained};
        member_study(pair->x, &finder->roster);
        member_study(pair->y, &finder->roster);
        finder->listed[i] = (struct listed_pair){
            .a = pair->x->sketch->name,
            .b = pair->y->sketch->name,
            .similarity = pair->similarity,
            .at_most = pair->at_most,
            .cosine = fmin((double)pair->similarity / (pair->x->norm * pair->y->norm), 1),
            .top_clients = contributors_find(&finder->contributors, &finder->roster, &both),
        };
    }
    finder->findings.listed = finder->listed;
    finder->findings.listed_count = judge->kept_count;
}

static void report_groups(struct pair_finder *finder)
{
    size_t count = groups_collect(&finder->groups);
    MEMORY_RESERVE(finder->named_groups, finder->group_capacity, count);
    MEMORY_RESERVE(finder->group_names, finder->name_capacity, finder->roster.count);
    struct slice *names = finder->group_names;
    for (size_t i = 0; i < count; i++) {
        const struct group_span *span = &finder->groups.spans[i];
        finder->named_groups[i] = (struct group){.size = span->size, .servers = names};
        for (uint32_t j = 0; j < span->size; j++)
            *names++ = span->members[j]->sketch->name;
        if (finder->judge.query.list)
            finder->named_groups[i].top_clients =
                contributors_find(&finder->contributors, &finder->roster, span);
    }
    finder->findings.groups = finder->named_groups;
    finder->findings.group_count = count;
}

const struct findings *pairs_find(struct pair_finder *finder, const struct snapshot *snapshot)
{
    struct threshold *judge = &finder->judge;
    struct roster *roster = &finder->roster;
    /* Searches see only pairs that share something, and tau 0 takes in the others too. */
    bool every_pair = judge->query.tau == 0 && judge->query.cosine == 0;
    uint64_t all_pairs = (uint64_t)snapshot->server_count * (snapshot->server_count - 1ULL) / 2;

    threshold_start(judge);
    roster_load(roster, snapshot, judge->floor);
    groups_start(&finder->groups, roster);
    dense_pairs_search(judge);
    sparse_pairs_search(&finder->sparse, judge);
    for (uint32_t i = 1; every_pair && i < roster->count; i++)
        groups_join(&finder->groups, &roster->members[0], &roster->members[i], 0);

    finder->findings = (struct findings){
        .servers = snapshot->server_count,
        .pairs = every_pair ? all_pairs : judge->pairs,
        .at_most = every_pair ? all_pairs : judge->at_most,
        .noise = judge->noise_count > 0 ? sqrt(judge->noise_squares / judge->noise_count) : 0,
        .epsilon_needed = every_pair ? 0 : epsilon_for(snapshot->shape, judge->worst_doubt),
    };
    if (judge->query.list) {
        report_quantiles(finder, all_pairs);
        report_list(finder);
    }
    if (finder->findings.pairs)
        report_groups(finder);
    return &finder->findings;
}
