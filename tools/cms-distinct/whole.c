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
        counts_add(job->counts, 0, slice_of(""), job->feed.hashes.items, job->feed.hashes.count);
    return step;
}

bool whole_count(struct counts *counts, const struct read_options *reading, char **paths)
{
    static struct job job, later;
    static struct counts later_counts;
    later_counts = (struct counts){counts->rules, counts->exact_too};
    job.counts = counts;
    later.counts = &later_counts;
    key_reader_start(&job.feed, reading, paths);
    key_reader_start(&later.feed, reading, paths);
    enum step step = count_batch(&job);
    if (step != STEP_READY)
        return step == STEP_END;
    enum parallel_outcome outcome =
        parallel_read((struct read_half){&job.feed.reader, &job},
                      (struct read_half){&later.feed.reader, &later}, count_batch);
    if (outcome == PARALLEL_BOTH) {
        counts_absorb(counts, &later_counts);
        job.feed.had_key |= later.feed.had_key;
    }
    key_reader_close(&later.feed);
    while (outcome != PARALLEL_FAILED && step == STEP_READY)
        step = count_batch(&job);
    return step == STEP_END;
}
