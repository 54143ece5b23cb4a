/* One report, and the formats that it can be written in. */
#pragma once

#include "base/containers/buffer.h"
#include "sketch/pairs/pairs.h"
#include "wire/lines.h"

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
    const struct findings *findings;

    bool shows_changes;
    const struct change *changes;
    size_t change_count;
};

struct report_format {
    void (*header)(struct buffer *out, const struct report *report); /* or null */
    void (*body)(struct buffer *out, const struct report *report);
    bool stands_alone; /* one report is a whole document, so two cannot follow each other */
};

extern const struct report_format table_format, tsv_format, csv_format, json_format, prom_format,
    dot_format;

static inline const char *change_name(enum change_kind kind)
{
    return kind == GROUP_FORMED ? "formed" : kind == GROUP_CHANGED ? "changed" : "ended";
}

/* Clients come out of result lines as text labels. */
static inline struct slice contributor_name(const struct contributor *contributor)
{
    return slice_after(contributor->label, 1);
}
