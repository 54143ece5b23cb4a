#include "counts.h"

#include <math.h>

static const struct distinct_rules exact_rules = {DISTINCT_EXACT};

static struct counters *counters_for(struct counts *counts, struct slice group)
{
    uint32_t number = names_add(&counts->groups, group);
    array_extend(&counts->counters, counts->groups.count);
    return &counts->counters.items[number];
}

void counts_add(struct counts *counts, const struct count_rules *rules, struct slice group,
                const uint64_t *hashes, size_t count)
{
    struct counters *counters = counters_for(counts, group);
    distinct_add(&counters->estimate, &rules->estimate, hashes, count);
    if (rules->exact_too)
        distinct_add(&counters->exact, &exact_rules, hashes, count);
}

void counts_merge(struct counts *counts, const struct count_rules *rules, struct slice group,
                  const struct distinct *counter)
{
    distinct_merge(&counters_for(counts, group)->estimate, &rules->estimate, counter);
}

void counts_absorb(struct counts *counts, const struct count_rules *rules,
                   const struct counts *other)
{
    for (uint32_t i = 0; i < other->groups.count; i++) {
        struct counters *sum = counters_for(counts, names_get(&other->groups, i));
        distinct_merge(&sum->estimate, &rules->estimate, &other->counters.items[i].estimate);
        distinct_merge(&sum->exact, &exact_rules, &other->counters.items[i].exact);
    }
}

static const struct counters *counters_of(const struct counts *counts, struct slice group)
{
    static const struct counters none = {};
    uint32_t number = names_find(&counts->groups, group);
    return number == NAMES_ABSENT ? &none : &counts->counters.items[number];
}

static uint64_t exactly_in_either(const struct key_map *first, const struct key_map *second)
{
    const struct key_map *larger = first->count > second->count ? first : second;
    const struct key_map *smaller = larger == first ? second : first;
    uint64_t count = larger->count;
    if (!smaller->entries)
        return count;
    KEY_MAP_EACH (entry, smaller)
        count += !key_map_get(larger, entry->key);
    return count;
}

struct group_count counts_of_group(const struct counts *first, const struct counts *second,
                                   const struct count_rules *rules, struct slice name)
{
    const struct counters *a = counters_of(first, name);
    const struct counters *b = counters_of(second, name);
    struct group_count group = {name, .exact = exactly_in_either(&a->exact.exact, &b->exact.exact)};
    group.low = group.high = group.estimate =
        exactly_in_either(&a->estimate.exact, &b->estimate.exact);
    if (!a->estimate.sketch && !b->estimate.sketch &&
        group.estimate <= distinct_most_exact(&rules->estimate))
        return group;
    struct distinct both = {};
    distinct_merge(&both, &rules->estimate, &a->estimate);
    distinct_merge(&both, &rules->estimate, &b->estimate);
    double doubt = exp(distinct_doubt(&both, &rules->estimate));
    group.estimate = distinct_estimate(&both, &rules->estimate);
    group.low = (uint64_t)((double)group.estimate / doubt);
    group.high = (uint64_t)fmin(ceil((double)group.estimate * doubt), 0x1p63);
    distinct_free(&both);
    return group;
}

static int largest_first(const void *left, const void *right)
{
    const struct group_count *a = left;
    const struct group_count *b = right;
    if (a->estimate != b->estimate)
        return a->estimate > b->estimate ? -1 : 1;
    return slice_compare(a->name, b->name);
}

void counts_list(const struct counts *first, const struct counts *second,
                 const struct count_rules *rules, group_counts *list)
{
    list->count = 0;
    for (uint32_t i = 0; i < first->groups.count; i++)
        array_add(list, counts_of_group(first, second, rules, names_get(&first->groups, i)));
    for (uint32_t i = 0; i < second->groups.count; i++)
        if (names_find(&first->groups, names_get(&second->groups, i)) == NAMES_ABSENT)
            array_add(list, counts_of_group(first, second, rules, names_get(&second->groups, i)));
    array_sort(list, largest_first);
}

void counts_free(struct counts *counts)
{
    ARRAY_EACH (counters, &counts->counters) {
        distinct_free(&counters->estimate);
        distinct_free(&counters->exact);
    }
    names_free(&counts->groups);
    array_free(&counts->counters);
}
