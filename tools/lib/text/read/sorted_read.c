#include "text/read/sorted_read.h"

#include "base/clock.h"
#include "text/read/parallel_read.h"

struct job {
    struct row_reader *feed;
    struct sorter *sorter;
};

static enum step sort_batch(void *context)
{
    const struct job *job = context;
    enum step step = row_reader_next(job->feed, NEVER);
    bool sorted = step == STEP_READY ? sorter_add(job->sorter, &job->feed->batch)
                                     : step == STEP_FAILED || sorter_settle(job->sorter);
    return sorted ? step : STEP_FAILED;
}

static bool adopt(const struct job *job, const struct job *later)
{
    const struct names *names = &later->feed->servers;
    uint32_t *numbers = memory_zeroed(names->count, sizeof *numbers);
    for (uint32_t i = 0; i < names->count; i++)
        numbers[i] = names_add(&job->feed->servers, names_get(names, i));
    job->feed->good_rows += later->feed->good_rows;
    job->feed->serverless_rows += later->feed->serverless_rows;
    return sorter_absorb(job->sorter, later->sorter, numbers);
}

bool sorted_read(struct row_reader *feed, struct sorter *sorter)
{
    struct job job = {feed, sorter};
    struct job later = {memory_zeroed(1, sizeof *later.feed), sorter_create()};
    row_reader_start_like(later.feed, feed);
    enum parallel_outcome outcome =
        parallel_read((struct read_half){&feed->reader, &job},
                      (struct read_half){&later.feed->reader, &later}, sort_batch);
    bool failed = outcome == PARALLEL_BOTH ? !adopt(&job, &later) : outcome == PARALLEL_FAILED;
    if (outcome != PARALLEL_BOTH)
        sorter_destroy(later.sorter);
    row_reader_close(later.feed);
    memory_free(later.feed);
    enum step step = failed ? STEP_FAILED : STEP_READY;
    while (step == STEP_READY)
        step = sort_batch(&job);
    return step == STEP_END;
}
