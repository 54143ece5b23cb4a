/* Hands the lines that are like those before them to the kernel, which is several times as quick as
 * taking each apart. */
#pragma once

#include "text/read/record_reader.h"

/* What has been learnt from the rows of one file. */
struct usual_rows {
    struct server_cache *cache;
    uint32_t file_server; /* for lines with no server, or NAMES_ABSENT */
    /* Which words of a line hold a pattern's fields. While the time in brackets stays in its place,
     * so do the others. */
    int words[ROLE_COUNT];
    bool knows_words;
};

/* Learns from the present record, which made a row. */
void usual_rows_learn(struct usual_rows *usual, const struct record_reader *reader);

/* Moves lines into the batch, up to the first that is not usual. */
void usual_rows_take(const struct usual_rows *usual, struct record_reader *reader,
                     struct batch *batch);
