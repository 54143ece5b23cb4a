/* Reads result lines. Their clients all come out with text labels. See cms-lines(5). */
#pragma once

#include "sketch/pairs/findings.h"
#include "wire/lines.h"

/* Pairs are read one at a time, since there may be millions. */
struct pair_cursor {
    struct slice fields; /* that are still to be read */
    uint64_t tail_read;
    struct buffer piece, names;
    struct slice text; /* of the present pair, as the line has it */
    struct listed_pair pair;
};

struct results_reader {
    struct line_reader lines;
    struct pair_query query;
    struct findings findings;
    bool is_repeat;  /* they are the same as the last */
    bool is_damaged; /* a pair could not be read, as error_message() says */

    struct buffer fields, names; /* the second are unescaped */
    const struct spool *tail;
    ARRAY(struct group) groups;
    ARRAY(struct slice) group_names;
    ARRAY(struct wide_client) wide;
    struct pair_cursor cursor;
};

/* Opens `path` and reads the header. Slides are then read with lines_next. */
bool results_open(struct results_reader *reader, const char *path);

/* Fills reader->findings from a slide's fields and its tail, if it has one. */
bool results_parse(struct results_reader *reader, struct slice fields, const struct spool *tail);

/* The pairs of those findings, the strongest first, and then null. Each lasts until the next. */
const struct listed_pair *results_first_pair(struct results_reader *reader);
const struct listed_pair *results_next_pair(struct results_reader *reader);

#define RESULTS_EACH_PAIR(pair, reader)                                                            \
    for (const struct listed_pair *(pair) = results_first_pair(reader); (pair);                    \
         (pair) = results_next_pair(reader))

void results_close(struct results_reader *reader);
