/* cms-exact: does the work of cms-sketch | cms-pairs with exact counts. */
#include "base/clock.h"
#include "base/io/output.h"
#include "base/program.h"
#include "sketch/pairs/pairs.h"
#include "sketch/window/snapshot_maker.h"
#include "text/read/requests.h"
#include "wire/export/binary_source.h"
#include "wire/results.h"

static struct window_settings settings = WINDOW_DEFAULTS;
static struct results_writer writer = {.query.tau = PAIRS_NO_TAU};

static struct source *source;
static struct window window;
static struct pair_finder *finder;

static const struct option_spec options[] = {
    PAIR_OPTIONS(writer.query),
    PAIR_DETAIL_OPTION(writer.query),
    WINDOW_OPTIONS(settings),
    {},
};

static const struct command command = {
    "cms-exact",
    "--tau T [OPTION...] [FILE]",
    "Counts exactly the pairs of servers that share their clients, over a sliding "
    "window.\n" PAIR_SIMILARITY_HELP,
    "cms-parse trace.csv | cms-exact --window 60 --tau 3000 | cms-report",
    options,
    .most_operands = 1,
};

static void count_pairs(const struct slide_clock *slides)
{
    const struct slide *slide = &slides->closed;
    constexpr int WORTH_A_WAKE = 1 << 12;
    static struct snapshot_maker maker;
    bool changed = window_has_changed(&window);
    if (changed) {
        const struct snapshot *changes = snapshot_of_changes(&maker, &window);
        program_check(pairs_apply(finder, changes ? changes : snapshot_of_whole(&maker, &window)));
        results_find(&writer, finder);
    }
    results_write_slide(&writer, &(struct slide_line){*slide, .missing = source_missing(source),
                                                      .bad = source->bad, .span = slides->span});
    if (slide->place == SLIDE_FINAL)
        lines_write_end(&output);
    if (changed && window.rows >= WORTH_A_WAKE)
        output_flush();
    output_flush_if_large();
}

int main(int argc, char **argv)
{
    char **files = options_parse(&command, argc, argv);
    if (!pair_query_check(&writer.query))
        program_misuse("%s", error_message());
    memory_set_budget(settings.memory, "shorten --window, use cms-sketch and cms-pairs, or raise "
                                       "--memory if the machine has more");

    struct input input;
    program_check(binary_source_open(files[0], &input, &source));
    program_check(source || (source = requests_open_records(&input)));
    if (!binary_source_settle_pacing(source, &settings.pacing, settings.every))
        program_misuse("%s", error_message());
    results_write_header(&output, &writer, &settings.pacing);

    struct slide_clock slides = slide_clock_for(&settings.pacing, source);
    settings.hold = HOLD_ALL;
    window = (struct window){settings, .must_go_on = !source->stored};
    finder = pairs_create(&writer.query, nullptr);
    pairs_replica(finder)->held.is_final = pacing_is_one_window(&settings.pacing);
    while (program_goes_on(slide_clock_read(&slides, source))) {
        for (enum slide_event event; (event = slide_clock_next(&slides));) {
            if (event == SLIDE_ROWS) {
                program_check(window_add(&window, &slides.rows));
            } else {
                program_check(window_close(&window, &slides));
                count_pairs(&slides);
                window_move_on(&window, true);
            }
        }
    }

    source->close(source);
    return output_close();
}
