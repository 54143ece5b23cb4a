#include "chart.h"

#include "wire/prose.h"

#include <math.h>

constexpr int TOP = 20;
constexpr int64_t MOST_TICKS = 4;

static uint64_t value_at(const struct series *series, enum chart_kind kind, size_t point)
{
    return kind == CHART_ROWS ? series->points[point].rows : series->points[point].highest;
}

static int64_t tick_step(int64_t span, bool has_dates)
{
    static const int64_t clock_steps[] = {1,   2,   5,    10,   15,   30,    60,    120,  300,
                                          600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    for (size_t i = 0; has_dates && i < countof(clock_steps); i++)
        if (clock_steps[i] * SECOND * MOST_TICKS >= span)
            return clock_steps[i] * SECOND;
    for (int64_t power = has_dates ? DAY : MILLISECOND;; power *= 10)
        for (int64_t factor = 1; factor <= 5; factor = factor * 5 / 2)
            if (factor * power >= span / MOST_TICKS)
                return factor * power;
}

static void write_ticks(struct buffer *out, const struct series *series, int bottom, bool has_dates)
{
    int64_t span = (int64_t)series->count * series->step;
    int64_t step = tick_step(span, has_dates);
    struct buffer text = {};
    for (int64_t time = time_round_down(series->start - 1, step) + step;
         time < series->start + span; time += step) {
        double percent = 100 * (double)(time - series->start) / (double)span;
        if (percent < 8 || percent > 92) /* its label would stick out */
            continue;
        text.size = 0;
        prose_time(&text, time, has_dates);
        struct slice rest = buffer_slice(&text);
        struct slice first = has_dates ? slice_cut(&rest, ' ') : rest;
        rest.size -= has_dates && step >= 60 * SECOND ? strlen(":00") : 0;

        bool has_clock = has_dates && step < DAY;
        buffer_printf(out, "<line class=rule x1=%.2f%% x2=%.2f%% y1=%d y2=%d />", percent, percent,
                      TOP, bottom + 4);
        for (int line = 0; line <= has_clock; line++)
            buffer_printf(out, "<text x=%.2f%% y=%d text-anchor=middle>%.*s</text>", percent,
                          bottom + 17 + 14 * line, SLICE_SHOWN(has_clock && !line ? rest : first));
    }
    buffer_free(&text);
}

void chart_write(struct buffer *out, const struct series *series, enum chart_kind kind,
                 bool has_dates)
{
    int height = kind == CHART_ROWS ? 60 : 160;
    uint64_t highest = 0;
    for (size_t i = 0; i < series->count; i++)
        highest = value_at(series, kind, i) > highest ? value_at(series, kind, i) : highest;
    buffer_printf(out, "<svg role=img aria-label=\"chart over time\" width=100%% height=%d>",
                  TOP + height + 34);
    write_ticks(out, series, TOP + height, has_dates);
    for (int y = TOP; y <= TOP + height; y += height)
        buffer_printf(out, "<line class=rule x2=100%% y1=%d y2=%d />", y, y);
    buffer_printf(out, "<text y=%d>", TOP - 5);
    if (kind == CHART_ROWS) {
        prose_counted(out, highest, "request");
        buffer_add_string(out, " in ");
        prose_duration(out, series->step);
    } else {
        prose_count(out, highest);
    }
    buffer_printf(
        out,
        "</text><svg y=%d width=100%% height=%d viewBox=\"0 0 %zu %d\" preserveAspectRatio=none>"
        "<path class=\"data bars%s\" d=\"",
        TOP, height, series->count, height, kind == CHART_ROWS ? " quiet" : "");
    for (size_t i = 0; i < series->count; i++) {
        uint64_t value = value_at(series, kind, i);
        if (value)
            buffer_printf(out, "M%zu %dv-%.1fh1V%dz", i, height,
                          fmax(height * (double)value / (double)highest, 1), height);
    }
    buffer_add_string(out, "\"/></svg></svg>\n");
}
