/* The figures of a report, under the names that every format shares. */
#pragma once

#include "report.h"

enum column {
    COLUMN_UPDATES,
    COLUMN_PAIRS,
    COLUMN_SECONDS,
    COLUMN_AT_MOST,
    COLUMN_SERVERS,
    COLUMN_NOISE,
    COLUMN_UNSURE,
    COLUMN_LATE,
    COLUMN_SKIPPED,
    COLUMN_MISSING,
    COLUMN_TIME,
    COLUMN_P50,
    COLUMN_P90,
    COLUMN_P99,
    COLUMN_MAX,
    COLUMN_REACHED,
    COLUMN_REACH_UNSURE,
    COLUMN_LEFT_OUT,
    COLUMN_COUNT,
};

extern const struct table_column column_specs[COLUMN_COUNT];

/* The same for every report of a run. */
bool column_is_shown(const struct report *report, enum column column);

/* Appends the value. False, with nothing appended, if this report has none. */
bool column_write(struct buffer *out, const struct report *report, enum column column);
