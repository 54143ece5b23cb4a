/* Writes result lines: the findings for each slide, from cms-pairs or cms-exact. See cms-lines(5).
 */
#pragma once

#include "base/io/table.h"
#include "sketch/pairs/pairs.h"
#include "wire/lines.h"

#define RESULTS_LINES "cms-results"

extern const char *const results_cause_names[CAUSE_COUNT];

/* How lists of pairs, groups and clients are written. Result lines, TSV and JSON differ only in
 * this. */
struct notation {
    char between; /* a pair's fields, a group's servers, or a client and its share */
    bool is_json;
    bool clients_alone; /* they follow no pair or group */
};

static inline struct notation results_notation_in(enum table_style style)
{
    return (struct notation){style == TABLE_JSON ? ',' : ' ', style == TABLE_JSON};
}

void results_add_figure(struct buffer *out, const struct listed_pair *pair,
                        const struct pair_figure *figure);
void results_add_pair(struct buffer *out, struct notation notation, const struct listed_pair *pair);
void results_add_wide_client(struct buffer *out, struct notation notation,
                             const struct wide_client *client);
void results_add_servers(struct buffer *out, struct notation notation, const struct group *group);
void results_add_clients(struct buffer *out, struct notation notation,
                         const struct top_clients *clients);

/* The fields of a result line that hold groups and clients. */
void results_add_lists(struct buffer *out, const struct findings *findings);

struct results_writer {
    struct pair_query query;
    struct lines_origin origin;
    struct pair_finder *finder;
    size_t listed_count;
    struct buffer findings; /* as fields, but for the later part of a long list */
};

void results_write_header(struct buffer *out, const struct results_writer *writer,
                          const struct pacing *pacing);

/* Sets what the following slides report. The finder must stay as it is for as long. */
void results_set_findings(struct results_writer *writer, struct pair_finder *finder,
                          const struct findings *findings);

static inline void results_find(struct results_writer *writer, struct pair_finder *finder)
{
    results_set_findings(writer, finder, pairs_find(finder));
}

/* To the program's output. */
void results_write_slide(const struct results_writer *writer, const struct slide_line *line);
