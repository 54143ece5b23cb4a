/* cms-overview: says on one screen what stands out in a whole input. */
#include "base/io/input.h"
#include "base/io/output.h"
#include "base/program.h"
#include "screen.h"
#include "sketch/window/snapshot_maker.h"
#include "text/read/requests.h"
#include "wire/results.h"

#include <limits.h>

constexpr int EXIT_NOT_DATED = 4;

static struct request_settings reading = REQUEST_DEFAULTS;
static struct window_settings settings = {
    {.window = WINDOW_ALL, .slide = SECOND}, .most_servers = 1'000'000, .hold = 8 * HOLD_USUAL};
static struct screen_setting screen = {.command = "cms-pipeline FILE..."};
static bool only_dated, as_results;

static struct source *source;
static struct window window;
static struct survey survey;

static const struct option_spec options[] = {
    REQUEST_OPTIONS(reading),
    {"hold", "N|all", "be exact up to this many counts by client and server (16800000)",
     OPTION_COUNT, &settings.hold, 0, 1e9},
    {"max-servers", "N", "leave out the quietest servers past this many (1000000)", OPTION_COUNT,
     &settings.most_servers, 1, 1e7},
    {"memory", "SIZE", "refuse to use more than this (3/4 of the machine's)", OPTION_SIZE,
     &settings.memory},
    {"command", "TEXT", "the command line that the advice starts with", OPTION_TEXT,
     &screen.command, .reach = OPTION_BY_HAND},
    {"if-dated", nullptr, "do nothing, with status 4, unless the input is a log with dates",
     OPTION_FLAG, &only_dated, .reach = OPTION_BY_HAND},
    {"results", nullptr, "write a result line, for cms-report --overview", OPTION_FLAG, &as_results,
     .reach = OPTION_BY_HAND},
    {},
};

static const struct command command = {
    "cms-overview",
    "[OPTION...] [FILE...]",
    "Shows the strongest pairs and groups of a whole log, the clients that sweep, and when.",
    "cms-overview access.log",
    options,
    .most_operands = INT_MAX,
};

static void write_results(int64_t span)
{
    static struct results_writer writer;
    writer.query = survey.query;
    results_write_header(&output, &writer, &settings.pacing);
    results_set_findings(&writer, survey.finder, &survey.findings);
    results_write_slide(&writer, &(struct slide_line){survey.slide, .span = span});
    lines_write_end(&output);
}

int main(int argc, char **argv)
{
    screen.files = input_paths(options_parse(&command, argc, argv));
    memory_set_budget(settings.memory, "lower --hold, or raise --memory if the machine has more");
    source = requests_open(&reading, screen.files);
    screen.has_dates = source && source->clock == STREAM_CALENDAR;
    if (only_dated && (!screen.has_dates || requests_are_recorded(source)))
        return EXIT_NOT_DATED;
    program_check(source);

    static struct shape shape;
    shape = shape_for(0.001, 0.01, 1);
    settings.pacing.clock = source->clock;
    window = (struct window){settings, {&shape}, .must_go_on = true};
    struct slide_clock slides = slide_clock_for(&settings.pacing, source);
    while (program_goes_on(slide_clock_read(&slides, source)))
        for (enum slide_event event; (event = slide_clock_next(&slides));)
            program_check(event == SLIDE_CLOSED
                              ? window_close(&window, &slides)
                              : window_add(&window, &slides.rows) &&
                                    (!slides.span || activity_add(&survey.activity, &slides.rows)));
    source->close(source);

    static struct snapshot_maker maker;
    survey.slide = slides.closed;
    survey.finder = pairs_create((struct pair_query[]){survey_first_query()}, &shape);
    pairs_replica(survey.finder)->held.is_final = true;
    program_check(pairs_apply(survey.finder, snapshot_of_whole(&maker, &window)) &&
                  survey_make(&survey, slides.span));
    if (as_results)
        write_results(slides.span);
    else
        screen_write(&output, &survey, &screen);
    return output_close();
}
