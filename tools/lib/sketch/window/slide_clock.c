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

static int64_t pane_of(const struct pacer *pacer, int64_t time)
{
    return time_round_down(time, pacer->pacing.slide) + pacer->pacing.slide;
}

static bool close_open_slide(struct pacer *pacer, bool even_if_empty, bool *closed)
{
    const struct pacer_client *client = &pacer->client;
    if (!client->expire(client->context, pacer->open.time - pacer->pacing.window, closed))
        return false;
    *closed |= even_if_empty;
    if (*closed && !client->close(client->context, &pacer->open))
        return false;
    pacer->open.time += pacer->pacing.slide;
    return true;
}

static bool advance(struct pacer *pacer, int64_t time, bool by_row)
{
    bool by_arrival = pacer->pacing.clock == STREAM_ARRIVAL;
    if (!pacer->started)
        pacer->open.time = pane_of(pacer, by_arrival ? 0 : time);
    pacer->started = true;
    while (pacer->open.time <= time) {
        bool closed;
        if (!close_open_slide(pacer, by_arrival || !by_row, &closed))
            return false;
        if (!closed)
            pacer->open.time = pane_of(pacer, time);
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

static void count_late(struct pacer *pacer, uint64_t rows, int64_t lateness)
{
    pacer->open.late += rows;
    if (lateness > pacer->open.lateness)
        pacer->open.lateness = lateness;
}

static bool take_run(struct pacer *pacer, const struct batch *batch, uint32_t first, uint32_t end,
                     int64_t pane)
{
    const struct pacing *pacing = &pacer->pacing;
    uint64_t rows = batch->cells ? batch->cell_total : end - first;
    pacer->open.updates += rows;
    if (pane > pacer->open.time - pacing->window || pacing->clock == STREAM_UNTIMED)
        return pacer->client.add(pacer->client.context, batch, first, end, pane);
    count_late(pacer, rows, pacer->lateness + pacer->open.time - (pane - pacing->slide));
    return true;
}

bool pacer_take(struct pacer *pacer, const struct batch *batch)
{
    if (pacer->pacing.clock == STREAM_UNTIMED) {
        pacer->started = true;
        return !batch->count || take_run(pacer, batch, 0, batch->count, 0);
    }
    if (!batch->count && !advance(pacer, batch->time, batch->late > 0))
        return false;
    for (uint32_t first = 0, end; first < batch->count; first = end) {
        int64_t time = batch_time(batch, first);
        int64_t pane = pane_of(pacer, time);
        end = end_of_run(batch, first, pane, pacer->pacing.slide);
        if (!advance(pacer, time, true) || !take_run(pacer, batch, first, end, pane))
            return false;
    }
    pacer->open.updates += batch->late;
    if (batch->late)
        count_late(pacer, batch->late, batch->lateness);
    return true;
}

bool pacer_finish(struct pacer *pacer)
{
    bool closed;
    return !pacer->started || close_open_slide(pacer, true, &closed);
}

bool pacer_run_on(struct pacer *pacer)
{
    const struct pacing *pacing = &pacer->pacing;
    bool replay = pacing->clock == STREAM_TRACE || pacing->clock == STREAM_CALENDAR;
    bool closed;
    return !replay || !pacer->started || pacer->open.time % (2 * pacing->slide) != 0 ||
           close_open_slide(pacer, false, &closed);
}

bool pacer_late_is_news(const struct slide *slide, bool at_end, uint64_t *named,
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
