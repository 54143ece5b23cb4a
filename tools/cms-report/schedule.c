#include "schedule.h"

#include "base/clock.h"
#include "base/program.h"

bool schedule_open(struct schedule *schedule, const char *path, int64_t every)
{
    if (!results_open(&schedule->results, path))
        return false;
    const struct pacing *pacing = &schedule->results.lines.pacing;
    schedule->every = pacing_interval(pacing, every);
    if (schedule->every % pacing->slide && !pacing_is_one_window(pacing))
        program_misuse(
            "--every %.10g needs a result that often, but the window slides by %.10g s: "
            "make --every a multiple of that, or give cms-sketch a --slide that divides it",
            time_in_seconds(every), time_in_seconds(pacing->slide));
    return true;
}

static enum step present(struct schedule *schedule, const struct slide_line *line,
                         struct slice fields, struct report *report)
{
    report->line = *line;
    report->elapsed = line->slide.time - schedule->origin;
    report->idle =
        line->slide.time > schedule->last_busy ? line->slide.time - schedule->last_busy : 0;
    report->findings = &schedule->results.findings;
    report->results = &schedule->results;
    schedule->due = time_round_down(line->slide.time, schedule->every) + schedule->every;
    schedule->held_is_unreported = false;
    return results_parse(&schedule->results, fields, line->tail) ? STEP_READY : STEP_FAILED;
}

/* The input ended between two reports, and the next one's slide is not to be had. */
static enum step present_last(struct schedule *schedule, struct report *report)
{
    schedule->done = true;
    if (!schedule->held_is_unreported)
        return STEP_END;
    return present(schedule, &schedule->held, buffer_slice(&schedule->held_fields), report);
}

static void start(struct schedule *schedule)
{
    const struct pacing *pacing = &schedule->results.lines.pacing;
    int64_t first = schedule->line.slide.time;
    bool from_zero = pacing->clock == STREAM_ARRIVAL || pacing->clock == STREAM_UNTIMED;
    schedule->origin = from_zero ? 0 : time_round_down(first - pacing->slide, schedule->every);
    if (pacing_is_one_window(pacing) && !from_zero)
        schedule->origin = first - schedule->line.span;
    schedule->due = pacing_is_one_window(pacing) ? first : schedule->origin + schedule->every;
    schedule->held = schedule->line;
    schedule->last_busy = first;
    schedule->started = true;
}

/* STEP_IDLE if the line is not one to report. */
static enum step consider_line(struct schedule *schedule, struct report *report)
{
    const struct slide_line *line = &schedule->line;
    bool overdue = line->slide.time > schedule->due;
    bool after_skip = line->skipped > schedule->held.skipped;
    if (line->slide.place == SLIDE_EXTRA && !schedule->held_is_unreported) {
        schedule->line_waits = false;
        return STEP_IDLE;
    }
    if (overdue && !after_skip && schedule->with_gaps) {
        struct slide_line empty = schedule->held;
        empty.slide.time = schedule->due;
        empty.tail = nullptr;
        enum step step = present(schedule, &empty, slice_of("pairs=0 at_most=0 unsure=0"), report);
        schedule->due = time_round_down(line->slide.time - 1, schedule->every) + schedule->every;
        return step;
    }
    if (line->slide.updates > schedule->rows)
        schedule->last_busy = line->slide.time;
    schedule->rows = line->slide.updates;
    schedule->line_waits = false;
    /* A live report whose slide was skipped is made up for with the next there is. */
    bool wanted = line->slide.time % schedule->every == 0 || (overdue && after_skip);
    if (wanted || line->slide.place != SLIDE_EXTRA)
        schedule->held = slide_line_kept(line, &schedule->held_missing);
    if (wanted)
        return present(schedule, &schedule->held, schedule->fields, report);
    if (line->slide.place != SLIDE_EXTRA) {
        schedule->held_fields.size = 0;
        buffer_add_slice(&schedule->held_fields, schedule->fields);
        schedule->held_is_unreported = true;
    }
    return STEP_IDLE;
}

static bool line_has_come(struct input *input, int64_t deadline)
{
    while (deadline != NEVER && !memchr(input_unread(input).data, '\n', input_unread(input).size)) {
        enum step step = input_fill(input, deadline);
        if (step != STEP_READY)
            return step != STEP_IDLE;
    }
    return true;
}

enum step schedule_next(struct schedule *schedule, struct report *report, int64_t deadline)
{
    struct line_reader *lines = &schedule->results.lines;
    enum step step = schedule->results.is_damaged ? STEP_FAILED : STEP_IDLE;
    while (step == STEP_IDLE && !schedule->done) {
        if (!schedule->line_waits && !line_has_come(&lines->input, deadline))
            return STEP_IDLE;
        enum line_step next = schedule->line_waits
                                  ? LINE_SLIDE
                                  : lines_next(lines, &schedule->line, &schedule->fields);
        switch (next) {
        case LINE_FAILED: return STEP_FAILED;
        case LINE_NO_MORE: return present_last(schedule, report);
        case LINE_END: break;
        case LINE_SLIDE:
            if (!schedule->started)
                start(schedule);
            schedule->line_waits = true;
            step = consider_line(schedule, report);
        }
    }
    return step == STEP_IDLE ? STEP_END : step;
}

bool schedule_close(struct schedule *schedule)
{
    results_close(&schedule->results);
    buffer_free(&schedule->held_fields);
    buffer_free(&schedule->held_missing);
    return !schedule->results.is_damaged;
}
