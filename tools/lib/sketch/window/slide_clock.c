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

static bool close_open_slide(struct slide_clock *slides, bool even_if_empty, bool *closed)
{
    const struct slide_clock_client *client = &slides->client;
    if (!client->expire(client->context, slides->open.time - slides->pacing.window, closed))
        return false;
    *closed |= even_if_empty;
    if (*closed && !client->close(client->context, &slides->open))
        return false;
    slides->open.time += slides->pacing.slide;
    return true;
}

static bool advance(struct slide_clock *slides, int64_t time, bool by_row)
{
    bool by_arrival = slides->pacing.clock == STREAM_ARRIVAL;
    if (!slides->started)
        slides->open.time = pane_of(slides, by_arrival ? 0 : time);
    slides->started = true;
    while (slides->open.time <= time) {
        bool closed;
        if (!close_open_slide(slides, by_arrival || !by_row, &closed))
            return false;
        if (!closed)
            slides->open.time = pane_of(slides, time);
    }
    return true;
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
    if (lateness > slides->open.lateness)
        slides->open.lateness = lateness;
}

static bool take_run(struct slide_clock *slides, const struct batch *batch, uint32_t first,
                     uint32_t end, int64_t pane)
{
    const struct pacing *pacing = &slides->pacing;
    uint64_t rows = batch->cells ? batch->cell_total : end - first;
    slides->open.updates += rows;
    if (pane > slides->open.time - pacing->window || pacing->clock == STREAM_UNTIMED)
        return slides->client.add(slides->client.context, batch, first, end, pane);
    count_late(slides, rows, slides->lateness + slides->open.time - (pane - pacing->slide));
    return true;
}

bool slide_clock_take(struct slide_clock *slides, const struct batch *batch)
{
    if (slides->pacing.clock == STREAM_UNTIMED) {
        slides->started = true;
        return !batch->count || take_run(slides, batch, 0, batch->count, 0);
    }
    if (!batch->count && !advance(slides, batch->time, batch->late > 0))
        return false;
    for (uint32_t first = 0, end; first < batch->count; first = end) {
        int64_t time = batch_time(batch, first);
        int64_t pane = pane_of(slides, time);
        end = end_of_run(batch, first, pane, slides->pacing.slide);
        if (!advance(slides, time, true) || !take_run(slides, batch, first, end, pane))
            return false;
    }
    slides->open.updates += batch->late;
    if (batch->late)
        count_late(slides, batch->late, batch->lateness);
    return true;
}

bool slide_clock_finish(struct slide_clock *slides)
{
    bool closed;
    return !slides->started || close_open_slide(slides, true, &closed);
}

bool slide_clock_run_on(struct slide_clock *slides)
{
    const struct pacing *pacing = &slides->pacing;
    bool replay = pacing->clock == STREAM_TRACE || pacing->clock == STREAM_CALENDAR;
    bool closed;
    return !replay || !slides->started || slides->open.time % (2 * pacing->slide) != 0 ||
           close_open_slide(slides, false, &closed);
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
