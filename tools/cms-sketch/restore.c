#include "restore.h"

#include "base/clock.h"
#include "base/program.h"

struct restorer {
    struct source source;
    struct source *inner;
    struct state_file *state;
    bool on_wall_clock;

    /* While restoring. */
    const struct batch *first;
    struct input saved;
    bool restored, frame_loaded;
    struct export_reader reader;
};

/* Saved rows go in as late ones, after a tick that opens the present slide. So they count in the
 * window, and the reports of their own time are not made again. */
static enum step next_restored(struct restorer *restorer)
{
    for (;;) {
        enum step step = restorer->frame_loaded
                             ? export_reader_next(&restorer->reader, restorer->state->path)
                             : STEP_END;
        if (step != STEP_END)
            return step;
        struct slice body;
        struct export_frame frame;
        step = state_file_next(restorer->state, &restorer->saved, &body, &frame);
        if (step != STEP_READY)
            return step;
        frame.late = 0;
        export_reader_load(&restorer->reader, &frame);
        restorer->frame_loaded = true;
    }
}

/* A row from before the last saved slide may be late, or may have been read already. */
static bool allow_overlap(const struct restorer *restorer, int64_t overlap)
{
    error_record("the input starts %.10g s before the last slide in %s, and rows that were read "
                 "before would count twice: give only newer rows, or remove that file",
                 time_in_seconds(overlap), restorer->state->path);
    if (!restorer->inner->stored)
        program_warn("%s", error_message());
    return !restorer->inner->stored;
}

static enum step start_restoring(struct restorer *restorer)
{
    int64_t saved;
    int64_t slide = restorer->state->header.slide;
    if (!state_file_find_newest(restorer->state, &saved))
        return STEP_FAILED;
    enum step step = restorer->inner->next(restorer->inner, &restorer->first);
    if (step != STEP_READY)
        return step;
    int64_t now = restorer->first->count ? batch_time(restorer->first, 0) : restorer->first->time;
    restorer->state->newest = time_round_down(now, slide) + slide;
    /* The wall clock may have been set back, and then it is the saved times that are wrong. */
    if (saved > restorer->state->newest && !restorer->on_wall_clock) {
        if (!allow_overlap(restorer, saved - slide - now))
            return STEP_FAILED;
        restorer->state->newest = saved;
    }
    export_reader_tick(&restorer->reader, restorer->state->newest - slide);
    return state_file_compact(restorer->state) && state_file_read(restorer->state, &restorer->saved)
               ? STEP_READY
               : STEP_FAILED;
}

static enum step next_batch(struct source *source, const struct batch **batch)
{
    struct restorer *restorer = (struct restorer *)source;
    *batch = &restorer->reader.batch;
    if (!restorer->first)
        return start_restoring(restorer);
    enum step step = restorer->restored ? restorer->inner->next(restorer->inner, batch)
                                        : next_restored(restorer);
    if (!restorer->restored && step == STEP_END) {
        restorer->restored = true;
        *batch = restorer->first;
        step = STEP_READY;
    }
    source->missing = restorer->inner->missing;
    return step;
}

static void close_restorer(struct source *source)
{
    struct restorer *restorer = (struct restorer *)source;
    restorer->inner->close(restorer->inner);
    input_close(&restorer->saved);
    export_reader_free(&restorer->reader);
}

struct source *restore_open(struct state_file *state, struct source *inner, bool on_wall_clock)
{
    static struct restorer restorer;
    restorer = (struct restorer){*inner, inner, state, on_wall_clock};
    restorer.source.next = next_batch;
    restorer.source.close = close_restorer;
    restorer.reader.header = &state->header;
    restorer.reader.summary.restored = true;
    restorer.reader.batch.naming = UINT32_MAX / 2; /* unlike any of the inner source's */
    return &restorer.source;
}
