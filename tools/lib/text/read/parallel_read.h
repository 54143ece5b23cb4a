/* Reads the second half of a large file on another thread, for jobs that have no result until the
 * whole file has been read.
 *
 * The helper guesses that the half starts with a record, laid out as at the start of the file. If
 * the first half ends otherwise, or the helper fails, its work is dropped and done again. */
#pragma once

#include "text/read/record_reader.h"

struct read_half {
    struct record_reader *reader;
    void *job;
};

enum parallel_outcome {
    PARALLEL_FAILED,
    PARALLEL_FIRST_ONLY, /* drop the second job */
    PARALLEL_BOTH,       /* the first reader has skipped what the second job has done */
};

/* The first reader has started on a file, and the second has not. If it pays, calls `work` on both
 * jobs until each has read its half. The caller then goes on with the first job to its end. */
enum parallel_outcome parallel_read(struct read_half first, struct read_half second,
                                    enum step (*work)(void *job));
