/* A run's reports over time, thinned to a bounded number of points that keep the peaks. A zeroed
 * series is empty. */
#pragma once

#include "../report.h"

constexpr size_t SERIES_POINTS = 1024;

struct series {
    int64_t start, end; /* as by report_time: those of the first report and of the last */
    int64_t step;       /* point i has the reports from start + i * step on */
    size_t count;
    uint64_t updates, highest;
    int64_t highest_at;
    struct series_point {
        uint64_t highest; /* pairs, or with no threshold what the query does ask for */
        uint64_t rows;
    } points[SERIES_POINTS];
};

/* What `highest` is of. */
const char *series_name(const struct pair_query *query);

void series_add(struct series *series, const struct report *report, int64_t every);
