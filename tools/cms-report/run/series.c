#include "series.h"

const char *series_name(const struct pair_query *query)
{
    return pair_query_has_threshold(query) ? "Pairs"
           : query->reach                  ? "Clients with the reach"
                                           : "Greatest similarity";
}

static void halve(struct series *series)
{
    for (size_t i = 0; i < SERIES_POINTS; i += 2) {
        struct series_point a = series->points[i];
        struct series_point b = series->points[i + 1];
        series->points[i] = series->points[i + 1] = (struct series_point){};
        series->points[i / 2] =
            (struct series_point){a.highest > b.highest ? a.highest : b.highest, a.rows + b.rows};
    }
    series->step *= 2;
}

void series_add(struct series *series, const struct report *report, int64_t every)
{
    const struct findings *findings = report->findings;
    series->end = report_time(report);
    if (!series->count) {
        series->start = series->end;
        series->step = every;
    }
    while ((uint64_t)((series->end - series->start) / series->step) >= SERIES_POINTS)
        halve(series);
    series->count = (size_t)((series->end - series->start) / series->step) + 1;
    struct series_point *point = &series->points[series->count - 1];
    uint64_t value = pair_query_has_threshold(report->query) ? findings->pairs
                     : report->query->reach                  ? findings->reached
                                                             : findings->quantiles[QUANTILE_100];
    point->highest = value > point->highest ? value : point->highest;
    point->rows += report->line.slide.updates - series->updates;
    series->updates = report->line.slide.updates;
    if (value > series->highest) {
        series->highest = value;
        series->highest_at = series->end;
    }
}
