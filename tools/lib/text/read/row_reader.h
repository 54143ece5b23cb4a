/* Turns the records of one file after another into batches, in the order in which they stand. */
#pragma once

#include "text/read/usual_rows.h"

struct row_reader {
    struct record_reader reader;
    uint64_t hash_seed; /* for keys */

    bool timed; /* as the first file is, so must all be */

    struct names servers;
    struct usual_rows usual;
    bool said_one_server;

    uint64_t good_rows, serverless_rows;
    size_t more_done, more_count; /* further values of the present record */
    bool mark_pending;
    struct batch batch;
};

/* Starts on `paths`, or on `first` if it is given. Reads until a layout is clear. The feed
 * is zeroed beforehand, must not move, and is to be closed whatever the outcome. */
[[nodiscard]] bool row_reader_start(struct row_reader *feed, const struct read_options *reading,
                                    const struct input *first, char **paths);

/* Gets ready to read on like `model`, once its reader has been opened inside the same file. */
void row_reader_start_like(struct row_reader *feed, const struct row_reader *model);

/* Fills feed->batch. With no rows in it, it carries a recording's mark. At the end, reports what
 * was skipped, and fails if no row was good. */
[[nodiscard]] enum step row_reader_next(struct row_reader *feed, int64_t deadline);

/* Starts the numbering of servers again. Hands over the old names, to be freed. */
struct names row_reader_rename(struct row_reader *feed);

void row_reader_close(struct row_reader *feed);
