/* The connected groups that pairs over the threshold make. A zeroed struct has no pairs. */
#pragma once

#include "base/containers/names.h"

struct group_span {
    uint32_t *servers; /* in order of name */
    uint32_t size;
    double similarity; /* summed over its pairs */
    uint64_t pairs;
};

struct groups {
    ARRAY(struct group_node) nodes; /* by server */
    ARRAY(uint32_t) joined, members;
    ARRAY(struct group_span) spans; /* the outcome of groups_collect */
};

/* The order in which people expect servers: shorter numbers before longer ones. */
int server_name_order(struct slice a, struct slice b);

void groups_join(struct groups *groups, uint32_t x, uint32_t y, double similarity);

/* Fills groups->spans, the largest first, and forgets the pairs. The spans last until the next. */
void groups_collect(struct groups *groups, const struct names *names);

void groups_free(struct groups *groups);
