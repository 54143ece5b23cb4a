#include "counts.h"

#include <stdlib.h>

static const struct distinct_rules exact_rules = {DISTINCT_EXACT};

static struct counters *counters_of(struct pane_counts *pane, struct slice group)
{

    uint32_t number = names_add(&pane->groups, group);
    array_extend(&pane->counters, pane->groups.count);
    return &pane->counters.items[number];
}

static void free_pane(struct pane_counts *pane)
{
    for (uint32_t i = 0; i < pane->groups.count; i++) {
        distinct_free(&pane->counters.items[i].estimate);
        distinct_free(&pane->counters.items[i].exact);
    }
    names_free(&pane->groups);
    array_free(&pane->counters);
}

static struct pane_counts *pane_ending(struct counts *counts, int64_t end)
{
    size_t at = counts->panes.count;
    while (at && counts->panes.items[at - 1].end > end)
        at--;
    if (!at || counts->panes.items[at - 1].end != end) {
        array_insert(&counts->panes, at, (struct pane_counts){end});
        at++;
    }
    return &counts->panes.items[at - 1];
}

void counts_add(struct counts *counts, int64_t pane, struct slice group, const uint64_t *hashes,
                size_t count)
{
    struct counters *counters = counters_of(pane_ending(counts, pane), group);
    distinct_add(&counters->estimate, &counts->rules, hashes, count);
    if (counts->exact_too)
        distinct_add(&counters->exact, &exact_rules, hashes, count);
}

void counts_expire(struct counts *counts, int64_t pane)
{
    size_t gone = 0;
    while (gone < counts->panes.count && counts->panes.items[gone].end <= pane)
        free_pane(&counts->panes.items[gone++]);
    array_drop_first(&counts->panes, gone);
}

static void merge_pane(struct pane_counts *whole, const struct distinct_rules *rules,
                       const struct pane_counts *pane)
{
    for (uint32_t i = 0; i < pane->groups.count; i++) {
        struct counters *sum = counters_of(whole, names_get(&pane->groups, i));
        distinct_merge(&sum->estimate, rules, &pane->counters.items[i].estimate);
        distinct_merge(&sum->exact, &exact_rules, &pane->counters.items[i].exact);
    }
}

void counts_merge(struct counts *counts, struct slice group, const struct distinct *counter)
{
    distinct_merge(&counters_of(pane_ending(counts, 0), group)->estimate, &counts->rules, counter);
}

void counts_absorb(struct counts *counts, const struct counts *other)
{
    for (size_t at = 0; at < other->panes.count; at++)
        merge_pane(pane_ending(counts, other->panes.items[at].end), &counts->rules,
                   &other->panes.items[at]);
}

static struct pane_counts merged_panes(const struct counts *counts)
{
    struct pane_counts whole = {};
    for (size_t at = 0; at < counts->panes.count; at++)
        merge_pane(&whole, &counts->rules, &counts->panes.items[at]);
    return whole;
}

static int largest_first(const void *left, const void *right)
{
    const struct group_count *a = left;
    const struct group_count *b = right;
    if (a->estimate != b->estimate)
        return a->estimate > b->estimate ? -1 : 1;
    return slice_compare(a->name, b->name);
}

void counts_visit(const struct counts *counts, void (*visit)(const struct group_count *group))
{
    struct pane_counts whole =
        counts->panes.count == 1 ? counts->panes.items[0] : merged_panes(counts);
    struct group_count *groups = memory_zeroed(whole.groups.count, sizeof *groups);
    for (uint32_t i = 0; i < whole.groups.count; i++)
        groups[i] = (struct group_count){
            names_get(&whole.groups, i),
            distinct_estimate(&whole.counters.items[i].estimate, &counts->rules),
            distinct_estimate(&whole.counters.items[i].exact, &exact_rules)};
    qsort(groups, whole.groups.count, sizeof *groups, largest_first);
    for (uint32_t i = 0; i < whole.groups.count; i++)
        visit(&groups[i]);
    memory_free(groups);
    if (counts->panes.count != 1)
        free_pane(&whole);
}
