/* Result lines: the findings for each slide, from cms-pairs or cms-exact. See cms-lines(5). */
#pragma once

#include "sketch/pairs/findings.h"
#include "wire/lines.h"

/* How lists of pairs, groups and clients are written. Result lines, TSV and JSON differ only in
 * this. */
struct notation {
    char between; /* a pair's fields, a group's servers, or a client and its share */
    bool is_json;
};

void results_add_pair(struct buffer *out, struct notation notation, const struct listed_pair *pair);
void results_add_servers(struct buffer *out, struct notation notation, const struct group *group);
void results_add_clients(struct buffer *out, struct notation notation,
                         const struct top_clients *clients);

struct results_writer {
    struct pair_query query;
    struct buffer findings; /* as fields, for as long as the snapshot stays the same */
};

void results_write_header(struct buffer *out, const struct results_writer *writer,
                          const struct pacing *pacing);

/* Sets the findings that the following slides report. */
void results_set_findings(struct results_writer *writer, const struct findings *findings);

void results_write_slide(struct buffer *out, const struct results_writer *writer,
                         const struct slide_line *line);

struct results_reader {
    struct line_reader lines;
    struct pair_query query;
    struct findings findings;
    struct buffer names; /* unescaped */
    ARRAY(struct listed_pair) listed;
    ARRAY(struct group) groups;
    ARRAY(struct slice) group_names;
};

/* Opens `path` and reads the header. Slides are then read with lines_next. */
bool results_open(struct results_reader *reader, const char *path);

/* Fills reader->findings from a slide's fields. Its clients all have text labels. */
bool results_parse(struct results_reader *reader, struct slice fields);

void results_close(struct results_reader *reader);
