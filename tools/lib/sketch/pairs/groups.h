/* The connected groups that pairs over the threshold make. A zeroed struct may be started. */
#pragma once

#include "sketch/pairs/candidates.h"

struct group_span {
    struct member **members; /* in order of name */
    uint32_t size;
    double unexplained; /* summed over its pairs */
};

struct groups {
    struct roster *roster;
    struct group_node *nodes; /* by place in the roster */
    struct member **ordered;
    struct group_span *spans;
    size_t node_capacity, ordered_capacity, span_capacity;
};

/* The order in which people expect servers: shorter numbers before longer ones. */
int server_name_order(struct slice a, struct slice b);

/* Puts each member of the roster on its own. */
void groups_start(struct groups *groups, struct roster *roster);

void groups_join(struct groups *groups, const struct member *x, const struct member *y,
                 double unexplained);

/* Fills groups->spans with the groups of two or more, the largest first. Returns how many. */
size_t groups_collect(struct groups *groups);

void groups_free(struct groups *groups);
