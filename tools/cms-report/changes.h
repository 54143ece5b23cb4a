/* Tells how the groups of one report differ from those of the last. A group that shares a server
 * with an earlier one is that group, changed. A zeroed tracker has seen no groups. */
#pragma once

#include "base/containers/names.h"
#include "report.h"

struct remembered_groups {
    struct names servers;
    ARRAY(struct slice) names; /* by number, and so group after group */
    ARRAY(uint32_t) group_of;  /* by number */
    ARRAY(struct group) groups;
};

struct change_tracker {
    struct remembered_groups last, before_last;
    ARRAY(struct change) changes;
};

/* Sets the report's changes, which last until the next call. */
void changes_find(struct change_tracker *tracker, struct report *report);
