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
    struct buffer path; /* of the file that keeps the last groups, if there is one */
};

/* If the sketcher keeps its window, starts from the groups that were last announced. */
void changes_recall(struct change_tracker *tracker, const struct results_reader *results);

/* Keeps the groups for the next run, once the report has been written. */
void changes_keep(struct change_tracker *tracker, const struct report *report);

/* Sets the report's changes, which last until the next call. */
void changes_find(struct change_tracker *tracker, struct report *report);
