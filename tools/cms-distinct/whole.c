#include "whole.h"

#include "base/clock.h"
#include "text/read/key_reader.h"
#include "text/read/parallel_read.h"

struct job {
    struct key_reader feed;
    struct counts *counts;
};

static enum step count_batch(void *context)
{
    struct job *job = context;
    enum step step = key_reader_next(&job->feed, NEVER);
    if (step == STEP_READY)
        counts_add(job->counts, 0, slice_of(""), job->feed.hashes, job->feed.key_count);
    return step;
}

static enum step count_batches(struct job *job, enum step step)
{
    while (step == STEP_READY)
        step = count_batch(job);
    return step;
}

static enum step count_in_halves(struct job *job, const struct input *input)
{
    static struct job later;
    static struct counts later_counts;
    later_counts = (struct counts){job->counts->rules, job->counts->exact_too};
    later.counts = &later_counts;
    key_reader_start_like(&later.feed, &job->feed, input);
    struct parallel_read half = {&job->feed.reader, &later.feed.reader, count_batch, &later};
    bool started = parallel_read_start(&half);
    bool succeeded = !started || count_batches(job, STEP_READY) == STEP_IDLE;
    if (started && parallel_read_join(&half, succeeded)) {
        counts_absorb(job->counts, &later_counts);
        job->feed.had_key |= later.feed.had_key;
    }
    key_reader_close(&later.feed);
    return succeeded ? STEP_READY : STEP_FAILED;
}

bool whole_count(struct counts *counts, const struct read_options *reading, char **paths)
{
    static struct job job;
    struct input input;
    job.counts = counts;
    key_reader_start(&job.feed, reading, paths);
    enum step step = count_batch(&job);
    if (step == STEP_READY && parallel_read_open(&job.feed.reader, &input))
        step = count_in_halves(&job, &input);
    return count_batches(&job, step) == STEP_END;
}
