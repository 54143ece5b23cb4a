#include "sketch/window/slide_clock.h"

#include "base/clock.h"

#include <inttypes.h>

/* A long window moves by the most that fits, up to a sixtieth of it. */
void pacing_fill_in(struct pacing *pacing, int64_t every, int64_t unit)
{
    constexpr int64_t usual_window = 60 * SECOND;
    constexpr int64_t long_window = 600 * SECOND;
    if (!pacing->window)
        pacing->window = every > usual_window ? every : usual_window;
    if (pacing->slide)
        return;
    pacing->slide = unit;
    if (pacing->window <= long_window || pacing->window == WINDOW_ALL)
        return;
    int64_t longest = pacing->window / 60 < DAY * 30 ? pacing->window / 60 : DAY * 30;
    for (int64_t slide = time_round_down(longest, unit); slide > pacing->slide; slide -= unit)
        if (pacing->window % slide == 0 && every % slide == 0)
            pacing->slide = slide;
}

bool pacing_check(const struct pacing *pacing)
{
    if (pacing->window % pacing->slide == 0 || pacing->window == WINDOW_ALL)
        return true;
    return error_set("--window (%.10g s) must be a whole number of slides: change it or --slide "
                     "(%.10g s)",
                     time_in_seconds(pacing->window), time_in_seconds(pacing->slide));
}

static bool is_one_window(const struct slide_clock *slides)
{
    return slides->pacing.clock == STREAM_UNTIMED ||
           (slides->pacing.window == WINDOW_ALL && !slides->forgetful);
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
    if (pane <= gone && !is_one_window(slides)) {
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
    bool replay = (pacing->clock == STREAM_TRACE || pacing->clock == STREAM_CALENDAR) &&
                  !is_one_window(slides);
    if (slides->started && slides->closed.place == SLIDE_USUAL)
        return close_slide(slides, SLIDE_FINAL);
    if (slides->closed.place == SLIDE_FINAL && replay &&
        slides->open.time % (2 * pacing->slide) == 0 && slides->open.time < slides->busy_until)
        return close_slide(slides, SLIDE_EXTRA);
    return SLIDE_NEEDS_BATCH;
}

static enum slide_event next_after_rows(struct slide_clock *slides)
{
    const struct batch *batch = slides->batch;
    slides->open.updates += batch->late;
    if (batch->late)
        count_late(slides, batch->late, batch->lateness);
    return SLIDE_NEEDS_BATCH;
}

/* The one slide grows to cover the batch. */
static void stretch_over(struct slide_clock *slides, const struct batch *batch)
{
    int64_t earliest = batch_time(batch, 0);
    int64_t latest = earliest;
    for (uint32_t row = 0; batch->has_times && row < batch->count; row++) {
        earliest = batch->times[row] < earliest ? batch->times[row] : earliest;
        latest = batch->times[row] > latest ? batch->times[row] : latest;
    }
    int64_t start = time_round_down(earliest, slides->pacing.slide);
    if (slides->span && slides->open.time - slides->span < start)
        start = slides->open.time - slides->span;
    if (!slides->span || latest >= slides->open.time)
        slides->open.time = pane_of(slides, latest);
    slides->span = slides->open.time - start;
}

static enum slide_event next_in_one_window(struct slide_clock *slides)
{
    const struct batch *batch = slides->batch;
    slides->started = true;
    if (slides->next_row == batch->count)
        return next_after_rows(slides);
    if (slides->pacing.clock != STREAM_UNTIMED)
        stretch_over(slides, batch);
    take_run(slides, 0, batch->count);
    return SLIDE_ROWS;
}

enum slide_event slide_clock_next(struct slide_clock *slides)
{
    const struct batch *batch = slides->batch;
    if (slides->ending)
        return next_at_end(slides);
    if (is_one_window(slides))
        return next_in_one_window(slides);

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
    return next_after_rows(slides);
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
