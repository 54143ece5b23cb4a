#include "restore.h"

#include "base/clock.h"
#include "base/program.h"
#include "repeats.h"
#include <inttypes.h>

struct restorer {
    struct source source;
    struct source *inner;
    struct state_file *state;
    bool on_wall_clock;

    /* While restoring. */
    const struct batch *first;
    struct input saved;
    int64_t gone; /* panes up to this one have left the window */
    bool restored, frame_loaded;
    struct export_reader reader;

    bool may_repeat;
    struct repeats repeats;
};

/* Saved rows go in as late ones, after a tick that opens the present slide. So they count in the
 * window, and the reports of their own time are not made again. */
static enum step next_restored(struct restorer *restorer)
{
    for (;;) {
        enum step step = restorer->frame_loaded
                             ? export_reader_next(&restorer->reader, restorer->state->path)
                             : STEP_END;
        if (step == STEP_READY && restorer->may_repeat)
            repeats_learn(&restorer->repeats, &restorer->reader.batch);
        if (step != STEP_END)
            return step;
        struct slice body;
        struct export_frame frame;
        step = state_file_next(restorer->state, &restorer->saved, &body, &frame);
        if (step != STEP_READY)
            return step;
        if (frame.pane <= restorer->gone)
            continue;
        frame.late = 0;
        export_reader_load(&restorer->reader, &frame);
        restorer->frame_loaded = true;
    }
}

/* Sets the file's front from its frames, and says whether one of its runs began with `first_row`.
 * A frame of version 1 has no mark, and its rows count as at the start of its pane. */
static bool survey_saved(struct restorer *restorer, uint64_t first_row, bool *has_it)
{
    struct state_file *state = restorer->state;
    struct front front = FRONT_START;
    uint64_t run = 0;
    struct input input = {};
    struct slice body;
    struct export_frame frame;
    bool opened = state_file_read(state, &input);
    while (opened && frames_read(&input, nullptr, nullptr, &body) == STEP_READY) {
        if (!export_frame_parse(body, &frame))
            continue;
        uint64_t rows = 0;
        export_reader_load(&restorer->reader, &frame);
        while (rows < 2 && export_reader_next(&restorer->reader, state->path) == STEP_READY)
            rows += restorer->reader.summary.total;
        bool is_marked = frame.mark.first_row && frame.mark.latest < frame.pane;
        /* Two runs may each end in a wild time, and the one does not bear out the other. */
        if (frame.mark.first_row != run && front.previous < frame.pane - state->window)
            front.previous = INT64_MIN;
        run = frame.mark.first_row;
        for (uint64_t row = 0; row < rows && row < 2; row++)
            front_see(&front, is_marked ? frame.mark.latest : frame.pane - state->header.slide);
        *has_it |= first_row && frame.mark.first_row == first_row;
    }
    input_close(&input);
    state->front = front;
    return opened;
}

/* A file that goes over saved rows again is refused, and a stream loses the rows that repeat. A
 * row from before the last saved one may only be late, so it takes two to show that. */
static bool settle_overlap(struct restorer *restorer, bool starts_alike)
{
    const struct batch *first = restorer->first;
    const struct state_file *state = restorer->state;
    int64_t saved = state->front.time;
    int64_t last_slide = saved == INT64_MIN ? saved : time_round_down(saved, state->header.slide);
    int64_t start = batch_time(first, 0);
    bool starts_before = first->count && batch_time(first, first->count > 1) < last_slide;
    if ((starts_alike || starts_before) && (restorer->inner->stored || first->summary)) {
        error_record("the input starts at or before rows that are in %s, and rows that were read "
                     "before would count twice: give only newer rows, or remove that file",
                     state->path);
        if (restorer->inner->stored || starts_alike)
            return false;
        program_warn("%s", error_message());
    }
    restorer->may_repeat = first->count && !first->summary &&
                           (starts_alike || start < (restorer->inner->stored ? last_slide : saved));
    restorer->repeats = (struct repeats){state->header.slide, .latest = saved};
    return true;
}

static enum step start_restoring(struct restorer *restorer)
{
    struct state_file *state = restorer->state;
    int64_t slide = state->header.slide;
    enum step step = restorer->inner->next(restorer->inner, &restorer->first);
    if (step != STEP_READY)
        return step;
    const struct batch *first = restorer->first;
    bool starts_alike = false;
    if (!survey_saved(restorer, first->count ? state_file_first_row(first, 0) : 0, &starts_alike))
        return STEP_FAILED;
    int64_t now = first->count ? batch_time(first, 0) : first->time;
    /* The wall clock may have been set back, and then it is the saved times that are wrong. */
    if (restorer->on_wall_clock)
        state->front.time = now;
    else if (!settle_overlap(restorer, starts_alike))
        return STEP_FAILED;
    state->horizon =
        time_round_down(now > state->front.time ? now : state->front.time, slide) + slide;
    restorer->repeats.oldest = restorer->gone = state->horizon - state->window;
    export_reader_tick(&restorer->reader, state->horizon - slide);
    bool opened = state_file_compact(state) && state_file_read(state, &restorer->saved);
    state->horizon = NEVER;
    state->front.previous = state->front.time;
    return opened ? STEP_READY : STEP_FAILED;
}

/* The batch is ours until the next is asked for. */
static enum step pass_over_repeats(struct restorer *restorer, enum step step,
                                   const struct batch **batch)
{
    struct repeats *repeats = &restorer->repeats;
    for (; step == STEP_READY; step = restorer->inner->next(restorer->inner, batch)) {
        if (!(*batch)->count)
            return step;
        repeats_drop(repeats, (struct batch *)*batch);
        if (repeats->is_over)
            break;
    }
    if (repeats->dropped)
        program_warn("left out %" PRIu64
                     " row%s from before the restart, which %s has already or is past",
                     repeats->dropped, repeats->dropped == 1 ? "" : "s", restorer->state->path);
    repeats_free(repeats);
    restorer->may_repeat = false;
    return step;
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
    if (restorer->restored && restorer->may_repeat)
        step = pass_over_repeats(restorer, step, batch);
    source->bad = restorer->inner->bad;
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
