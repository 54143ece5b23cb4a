/* Reads the second half of a large file on another thread, for jobs that have no result until the
 * whole file has been read.
 *
 * The helper guesses that the half starts with a record, laid out as at the start of the file. If
 * the first half ends otherwise, or the helper fails, its work is dropped and done again. */
#pragma once

#include "text/read/record_reader.h"

#include <pthread.h>
#include <stdatomic.h>

struct parallel_read {
    struct record_reader *first, *helper;
    enum step (*work)(void *context);
    void *context;
    pthread_t thread;
    atomic_bool unwanted;
    enum step outcome;
    struct layout assumed;
};

/* Opens the file of `first` again at a line near its middle. False if that would not pay. */
bool parallel_read_open(const struct record_reader *first, struct input *input);

/* With the fields up to `context` set, and the helper started on that input: calls `work` on
 * another thread for as long as it is STEP_READY. `first` will pause at the middle with STEP_IDLE,
 * unless this returns false. */
bool parallel_read_start(struct parallel_read *half);

/* Waits for the helper. If `wanted`, the first reader has paused. Returns true if the helper's work
 * counts, and then the first reader goes on after it. */
bool parallel_read_join(struct parallel_read *half, bool wanted);
