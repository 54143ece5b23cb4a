#include "sketch/window/slide_clock.h"

#include "base/clock.h"

#include <inttypes.h>

bool pacing_check(const struct pacing *pacing)
{
    if (pacing->window % pacing->slide == 0)
        return true;
    return error_set("--window (%.10g s) must be a whole number of slides: change it or --slide "
                     "(%.10g s)",
                     time_in_seconds(pacing->window), time_in_seconds(pacing->slide));
}

static int64_t pane_of(const struct slide_clock *slides, int64_t time)
{
    return time_round_down(time, slides->pacing.slide) + slides->pacing.slide;
}

static enum slide_event close_slide(struct slide_clock *slides, enum slide_place place)
{
    slides->closed = slides->open;
    slides->closed.place = place;
    slides->open.time += slides->pacing.slide;
    return SLIDE_CLOSED;
}

/* Whether the open slide must close before `time`. If it need not, the clock moves on to that. */
static bool is_due(struct slide_clock *slides, int64_t time, bool by_row)
{
    bool by_arrival = slides->pacing.clock == STREAM_ARRIVAL;
    if (!slides->started)
        slides->busy_until = slides->open.time = pane_of(slides, by_arrival ? 0 : time);
    slides->started = true;
    if (slides->open.time > time)
        return false;
    if (by_arrival || !by_row || slides->open.time < slides->busy_until)
        return true;
    slides->open.time = pane_of(slides, time);
    return false;
}

static uint32_t end_of_run(const struct batch *batch, uint32_t first, int64_t pane, int64_t slide)
{
    if (!batch->has_times)
        return batch->count;
    uint32_t end = first + 1;
    while (end < batch->count && (uint64_t)(pane - 1 - batch->times[end]) < (uint64_t)slide)
        end++;
    return end;
}

static void count_late(struct slide_clock *slides, uint64_t rows, int64_t lateness)
{
    slides->open.late += rows;
    if (slides->forgetful)
        slides->busy_until = slides->open.time + 1;
    if (lateness > slides->open.lateness)
        slides->open.lateness = lateness;
}

/* Takes the next rows that share a pane. False if they are late. */
static bool take_run(struct slide_clock *slides, int64_t pane, uint32_t end)
{
    const struct pacing *pacing = &slides->pacing;
    const struct batch *batch = slides->batch;
    int64_t gone = slides->open.time - pacing->window;
    uint64_t rows = batch->summary ? batch->summary->total : end - slides->next_row;
    slides->rows = (struct row_run){batch, slides->next_row, end, pane, gone};
    slides->next_row = end;
    slides->open.updates += rows;
    if (pane <= gone && pacing->clock != STREAM_UNTIMED) {
        count_late(slides, rows, slides->lateness + slides->open.time - (pane - pacing->slide));
        return false;
    }
    int64_t until = slides->forgetful ? slides->open.time + 1 : pane + pacing->window;
    slides->busy_until = until > slides->busy_until ? until : slides->busy_until;
    return true;
}

void slide_clock_offer(struct slide_clock *slides, const struct batch *batch)
{
    slides->batch = batch;
    slides->next_row = 0;
    slides->ending = !batch;
}

enum step slide_clock_read(struct slide_clock *slides, struct source *source)
{
    if (slides->ending)
        return STEP_END;
    const struct batch *batch;
    enum step step = source->next(source, &batch);
    slide_clock_offer(slides, step == STEP_READY ? batch : nullptr);
    if (step == STEP_END && !slides->started)
        error_record("the input has no records");
    return step == STEP_READY || (step == STEP_END && slides->started) ? STEP_READY : STEP_FAILED;
}

static enum slide_event next_at_end(struct slide_clock *slides)
{
    const struct pacing *pacing = &slides->pacing;
    bool replay = pacing->clock == STREAM_TRACE || pacing->clock == STREAM_CALENDAR;
    if (slides->started && slides->closed.place == SLIDE_USUAL)
        return close_slide(slides, SLIDE_FINAL);
    if (slides->closed.place == SLIDE_FINAL && replay &&
        slides->open.time % (2 * pacing->slide) == 0 && slides->open.time < slides->busy_until)
        return close_slide(slides, SLIDE_EXTRA);
    return SLIDE_NEEDS_BATCH;
}

enum slide_event slide_clock_next(struct slide_clock *slides)
{
    const struct batch *batch = slides->batch;
    if (slides->ending)
        return next_at_end(slides);
    if (slides->pacing.clock == STREAM_UNTIMED) {
        slides->started = true;
        return slides->next_row < batch->count && take_run(slides, 0, batch->count)
                   ? SLIDE_ROWS
                   : SLIDE_NEEDS_BATCH;
    }
    if (!batch->count && is_due(slides, batch->time, batch->late > 0))
        return close_slide(slides, SLIDE_USUAL);
    while (slides->next_row < batch->count) {
        int64_t time = batch_time(batch, slides->next_row);
        int64_t pane = pane_of(slides, time);
        if (is_due(slides, time, true))
            return close_slide(slides, SLIDE_USUAL);
        if (take_run(slides, pane, end_of_run(batch, slides->next_row, pane, slides->pacing.slide)))
            return SLIDE_ROWS;
    }
    slides->open.updates += batch->late;
    if (batch->late)
        count_late(slides, batch->late, batch->lateness);
    return SLIDE_NEEDS_BATCH;
}

bool slide_clock_late_is_news(const struct slide *slide, bool at_end, uint64_t *named,
                              const char *program)
{
    if (slide->late <= *named || (!at_end && slide->late / 16 < *named))
        return false;
    *named = slide->late;
    bool one = slide->late == 1;
    error_record("%" PRIu64
                 " row%s came too late for the window: %s--lateness %.10g would have kept %s",
                 slide->late, one ? "" : "s", program, time_in_seconds(slide->lateness),
                 one ? "it" : "them");
    return true;
}
