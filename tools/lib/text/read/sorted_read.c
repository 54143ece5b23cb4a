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

static enum step sort_batches(struct job *job)
{
    enum step step;
    do
        step = sort_batch(job);
    while (step == STEP_READY);
    return step;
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

static bool sort_in_halves(struct job *job, const struct input *input)
{
    struct job later = {memory_zeroed(1, sizeof *later.feed), sorter_create()};
    row_reader_start_like(later.feed, job->feed, input);
    struct parallel_read half = {&job->feed->reader, &later.feed->reader, sort_batch, &later};
    bool started = parallel_read_start(&half);
    bool succeeded = !started || sort_batches(job) == STEP_IDLE;
    if (started && parallel_read_join(&half, succeeded))
        succeeded = adopt(job, &later);
    else
        sorter_destroy(later.sorter);
    row_reader_close(later.feed);
    memory_free(later.feed);
    return succeeded;
}

bool sorted_read(struct row_reader *feed, struct sorter *sorter)
{
    struct job job = {feed, sorter};
    struct input input;
    if (parallel_read_open(&feed->reader, &input) && !sort_in_halves(&job, &input))
        return false;
    return sort_batches(&job) == STEP_END;
}
