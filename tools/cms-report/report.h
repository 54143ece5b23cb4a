/* One report, and the formats that it can be written in. */
#pragma once

#include "base/io/table.h"
#include "wire/results_reader.h"

enum change_kind { GROUP_FORMED, GROUP_CHANGED, GROUP_ENDED };

struct change {
    enum change_kind kind;
    const struct group *group;
};

struct report {
    const struct pacing *pacing;
    const struct pair_query *query;
    struct slide_line line;
    int64_t elapsed; /* from the stream's origin to the slide's end */
    int64_t idle;    /* since the last slide that brought a row */
    bool is_watched; /* it goes into a file, whose age must show */
    const struct findings *findings;
    struct results_reader *results; /* which has the pairs */

    bool shows_changes;
    const struct change *changes;
    size_t change_count;
};

/* The first four are the styles of a table, and each of the others is a whole document. */
enum report_format { FORMAT_PROM = TABLE_JSON + 1, FORMAT_DOT, FORMAT_HTML };

#define REPORT_FORMATS "table|" TABLE_STYLES "|prom|dot|html"

/* Appends the report, or with `heading` the names of its columns if the format has those. The last
 * two formats are of a whole run, and come from its digest. */
void report_write(struct buffer *out, int format, const struct report *report, bool heading);

void aligned_write(struct table *table, const struct report *report);
void rows_write(struct table *table, const struct report *report);
void prom_write(struct buffer *out, const struct report *report);

static inline bool report_has_dates(const struct report *report)
{
    return report->pacing->clock == STREAM_CALENDAR;
}

/* Whether it is of the present, as no replay is. */
static inline bool report_is_live(const struct report *report)
{
    constexpr int64_t recent = 60 * SECOND;
    return report->pacing->clock == STREAM_ARRIVAL || report->pacing->merged ||
           (report_has_dates(report) &&
            llabs(report->line.slide.time - clock_read(CLOCK_REALTIME)) < recent);
}

/* Its date if it has one, or else its seconds. */
static inline int64_t report_time(const struct report *report)
{
    return report_has_dates(report) ? report->line.slide.time : report->elapsed;
}

static inline const char *change_name(enum change_kind kind)
{
    return kind == GROUP_FORMED ? "formed" : kind == GROUP_CHANGED ? "changed" : "ended";
}

/* Clients come out of result lines as text labels. */
static inline struct slice contributor_name(const struct contributor *contributor)
{
    return slice_after(contributor->label, 1);
}
