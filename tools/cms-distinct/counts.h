/* A distinct counter for each group. A zeroed struct has no groups. */
#pragma once

#include "base/rows/batch.h"
#include "sketch/sets/distinct.h"

struct count_rules {
    struct distinct_rules estimate;
    bool exact_too;
};

/* An estimate and, if asked for, the exact count beside it. */
struct counters {
    struct distinct estimate, exact;
};

struct counts {
    struct names groups;
    ARRAY(struct counters) counters; /* by group */
};

struct group_count {
    struct slice name;
    uint64_t estimate, low, high, exact;
};

typedef ARRAY(struct group_count) group_counts;

void counts_add(struct counts *counts, const struct count_rules *rules, struct slice group,
                const uint64_t *hashes, size_t count);

/* Adds the keys of one counter to a group. */
void counts_merge(struct counts *counts, const struct count_rules *rules, struct slice group,
                  const struct distinct *counter);

/* Adds all the keys of `other`. */
void counts_absorb(struct counts *counts, const struct count_rules *rules,
                   const struct counts *other);

/* One group's keys in either of the two. */
struct group_count counts_of_group(const struct counts *first, const struct counts *second,
                                   const struct count_rules *rules, struct slice name);

/* That for every group, the largest first. */
void counts_list(const struct counts *first, const struct counts *second,
                 const struct count_rules *rules, group_counts *list);

void counts_free(struct counts *counts);
