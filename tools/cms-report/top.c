#include "top.h"

#include "base/clock.h"
#include "base/io/escape.h"
#include "columns.h"
#include "run/series.h"
#include "wire/prose.h"

#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

constexpr int AXIS_WIDTH = 9;
constexpr int MOST_GROUPS = 4;
constexpr int NAME_WIDTH = 18;
constexpr int COLOUR_CHART = 1;

constexpr int64_t frame = 50 * MILLISECOND;

struct view {
    struct buffer line;
    bool has_report, ended, paused;
    double rate;
    int64_t last_elapsed;
    uint64_t last_updates;
    struct series series;
};

static void record(struct view *view, const struct report *report, int64_t every)
{
    double seconds = time_in_seconds(report->elapsed - view->last_elapsed);
    view->rate =
        seconds > 0 ? (double)(report->line.slide.updates - view->last_updates) / seconds : 0;
    view->last_elapsed = report->elapsed;
    view->last_updates = report->line.slide.updates;
    view->has_report = true;

    series_add(&view->series, report, every);
}

/* Shows the gathered line at a place, cut at the screen's edge. */
static void put(struct view *view, int row, int column, int style)
{
    if (row < LINES && column < COLS && view->line.size) {
        attrset(style);
        mvinsnstr(row, column, view->line.data, (int)view->line.size);
    }
    view->line.size = 0;
}

static void draw_figures(struct view *view, const struct report *report)
{
    struct buffer *line = &view->line;
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        size_t start = line->size;
        buffer_printf(line, "%s ", column_specs[column].name);
        bool usual = column != COLUMN_LATE && column != COLUMN_SKIPPED && column != COLUMN_LEFT_OUT;
        if (column_is_shown(report, column) && column_write(line, report, column) &&
            (usual || line->data[line->size - 2] != ' ' || line->data[line->size - 1] != '0'))
            buffer_add_string(line, "   ");
        else
            line->size = start;
        if (column == COLUMN_AT_MOST) {
            buffer_printf(line, "rate %.0f/s", view->rate);
            put(view, 1, 0, A_BOLD);
        }
        if (column == COLUMN_TIME || column == COLUMN_LEFT_OUT)
            put(view, column == COLUMN_TIME ? 2 : 3, 0, A_NORMAL);
    }
}

/* The whole run, squeezed to the screen's width if need be. */
static void draw_chart(struct view *view, const struct report *report, int top, int height)
{
    const struct series *series = &view->series;
    uint64_t highest = series->highest ? series->highest : 1;
    buffer_printf(&view->line, "%s over time", series_name(report->query));
    put(view, top, 0, A_BOLD);
    buffer_printf(&view->line, "%*.7g", AXIS_WIDTH - 1, (double)highest);
    put(view, top + 1, 0, A_NORMAL);
    buffer_printf(&view->line, "%*d", AXIS_WIDTH - 1, 0);
    put(view, top + height, 0, A_NORMAL);

    size_t width = COLS > AXIS_WIDTH ? (size_t)(COLS - AXIS_WIDTH) : 0;
    attrset(COLOR_PAIR(COLOUR_CHART));
    for (size_t i = 0; width && i < series->count; i++) {
        int column = AXIS_WIDTH + (int)(series->count > width ? i * width / series->count : i);
        int cells = (int)((double)series->points[i].highest / (double)highest * height + 0.999);
        if ((mvinch(top + height, column) & A_CHARTEXT) == ' ')
            mvaddch(top + height, column, '_');
        for (int cell = 0; cell < cells; cell++)
            mvaddch(top + height - cell, column, '#');
    }
}

static int draw_groups(struct view *view, const struct findings *findings, int row)
{
    buffer_printf(&view->line, "Groups: %zu", findings->group_count);
    put(view, row++, 0, A_BOLD);
    for (size_t i = 0; i < findings->group_count && i < MOST_GROUPS; i++) {
        const struct group *group = &findings->groups[i];
        size_t room = (size_t)(group->top_clients.count ? COLS / 3 : COLS - 30);
        uint32_t names = 0;
        for (size_t used = 0; names < group->size && used < room; names++)
            used += group->servers[names].size + 1;
        prose_group(&view->line, group, names);
        put(view, row++, 2, A_NORMAL);
    }
    return row;
}

static void add_padded_name(struct buffer *line, struct slice name)
{
    size_t start = line->size;
    escape_shown(line, name);
    int characters = 0;
    for (size_t at = start; at < line->size; at++)
        characters += (line->data[at] & 0xC0) != 0x80;
    buffer_printf(line, "%*s", characters < NAME_WIDTH ? NAME_WIDTH - characters : 1, "");
}

static void draw_pairs(struct view *view, const struct report *report, int row)
{
    if (report->query->list)
        buffer_printf(&view->line, "%-*s%10s %6s  %s", 2 * NAME_WIDTH + 2, "Strongest pairs",
                      "similarity", "cosine", "clients");
    else
        buffer_add_string(&view->line, "Give cms-pairs --list 20 to see pairs and their clients.");
    put(view, row++, 0, report->query->list ? A_BOLD : A_NORMAL);
    RESULTS_EACH_PAIR (pair, report->results) {
        if (row >= LINES)
            break;
        add_padded_name(&view->line, pair->a);
        add_padded_name(&view->line, pair->b);
        buffer_printf(&view->line, "%10.0f %6.2f  ", (double)pair->similarity, pair->cosine);
        prose_top_clients(&view->line, &pair->top_clients);
        put(view, row++, 2, A_NORMAL);
    }
}

static void draw(struct view *view, const struct report *report)
{
    erase();
    buffer_printf(&view->line, " cms-report   window %.10g s",
                  time_in_seconds(report->pacing->window));
    buffer_add_string(&view->line, "   ");
    prose_threshold(&view->line, report->query);
    const char *state = view->ended ? "ended" : view->paused ? "paused" : "running";
    buffer_printf(&view->line, "   %s   (q quits, space pauses)%*s", state, COLS, "");
    put(view, 0, 0, A_REVERSE);
    if (view->has_report) {
        int chart_height = LINES / 5 > 2 ? LINES / 5 : 2;
        draw_figures(view, report);
        draw_chart(view, report, 5, chart_height);
        draw_pairs(view, report, draw_groups(view, report->findings, 7 + chart_height) + 1);
    }
    refresh();
}

/* Draws, then waits for a key if there is nothing else to wait for. False to quit. */
static bool attend_to_user(struct view *view, const struct report *report)
{
    draw(view, report);
    timeout(view->ended || view->paused ? 250 : 0);
    int key = getch();
    view->paused ^= key == ' ';
    if (key == '\f')
        clearok(curscr, TRUE);
    return key != 'q' && key != 'Q';
}

static bool show_reports(struct view *view, struct schedule *schedule, struct report *report)
{
    for (int64_t next_frame = 0;;) {
        enum step step = view->ended || view->paused
                             ? STEP_IDLE
                             : schedule_next(schedule, report, clock_steady() + 2 * frame);
        if (step == STEP_FAILED)
            return false;
        if (step == STEP_READY)
            record(view, report, schedule->every);
        view->ended |= step == STEP_END;
        if (step == STEP_READY && clock_steady() < next_frame)
            continue;
        if (!attend_to_user(view, report))
            return true;
        next_frame = clock_steady() + frame;
    }
}

bool top_run(struct schedule *schedule, struct report *report)
{
    static struct view view;
    FILE *keyboard = fopen("/dev/tty", "r"); /* stdin carries the results */
    if (!keyboard)
        return error_set("--top needs a terminal: %s", strerror(errno));
    setlocale(LC_CTYPE, "");
    SCREEN *screen = newterm(nullptr, stdout, keyboard);
    if (!screen) {
        fclose(keyboard);
        return error_set("--top does not know this terminal: check TERM");
    }
    cbreak();
    noecho();
    curs_set(0);
    const char *no_colour = getenv("NO_COLOR");
    if (!(no_colour && *no_colour) && start_color() == OK && use_default_colors() == OK)
        init_pair(COLOUR_CHART, COLOR_CYAN, -1);
    bool succeeded = show_reports(&view, schedule, report);
    endwin();
    delscreen(screen);
    fclose(keyboard);
    return succeeded;
}
