/* A distinct counter for each group in each pane of the window. With no window there is one pane.
 */
#pragma once

#include "base/rows/batch.h"
#include "sketch/sets/distinct.h"

/* An estimate and, if asked for, the exact count beside it. */
struct counters {
    struct distinct estimate, exact;
};

struct pane_counts {
    int64_t end;
    struct names groups;
    ARRAY(struct counters) counters; /* by group */
};

struct counts {
    struct distinct_rules rules;
    bool exact_too;
    ARRAY(struct pane_counts) panes; /* oldest first */
};

struct group_count {
    struct slice name;
    uint64_t estimate, exact;
};

/* Adds keys to one group in one pane. */
void counts_add(struct counts *counts, int64_t pane, struct slice group, const uint64_t *hashes,
                size_t count);

/* Adds the keys of one counter to a group, when there is no window. */
void counts_merge(struct counts *counts, struct slice group, const struct distinct *counter);

/* Adds all the keys of `other`. */
void counts_absorb(struct counts *counts, const struct counts *other);

/* Takes out the panes up to and including `pane`. */
void counts_expire(struct counts *counts, int64_t pane);

/* Calls `visit` for each group over all panes, the largest first. */
void counts_visit(const struct counts *counts, void (*visit)(const struct group_count *group));
