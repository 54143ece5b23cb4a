/* cms-exact: does the work of cms-sketch | cms-pairs with exact counts. */
#include "base/clock.h"
#include "base/io/output.h"
#include "base/program.h"
#include "sketch/pairs/pairs.h"
#include "sketch/window/sketcher.h"
#include "text/read/requests.h"
#include "wire/export/binary_source.h"
#include "wire/results.h"

static struct sketcher_settings settings = SKETCHER_DEFAULTS;
static struct results_writer writer = {.query.tau = PAIRS_NO_TAU};

static struct source *source;

static const struct option_spec options[] = {
    PAIR_OPTIONS(writer.query),
    SKETCHER_OPTIONS(settings),
    {},
};

static const struct command command = {
    "cms-exact",
    "--tau T [OPTION...] [FILE]",
    "Counts exactly the pairs of servers that share their clients, over a sliding window.",
    "cms-parse trace.csv | cms-exact --window 60 --tau 3000 | cms-report",
    options,
    .most_operands = 1,
};

static void count_pairs(struct pair_finder *finder, struct window *window,
                        const struct slide *slide)
{
    constexpr int WORTH_A_WAKE = 1 << 12;
    static uint64_t version = UINT64_MAX;
    bool changed = version != window_version(window);
    if (changed)
        results_set_findings(&writer, pairs_find(finder, window_snapshot(window)));
    version = window_version(window);
    results_write_slide(&output, &writer,
                        &(struct slide_line){.slide = *slide, .missing = source_missing(source)});
    if (slide->place == SLIDE_FINAL)
        lines_write_end(&output);
    if (changed && window_rows(window) >= WORTH_A_WAKE)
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
    if (!binary_source_settle_pacing(source, &settings.pacing))
        program_misuse("%s", error_message());
    results_write_header(&output, &writer, &settings.pacing);

    struct slide_clock slides = slide_clock_for(&settings.pacing, source);
    struct row_buffers buffers = sketcher_create(&settings, nullptr);
    struct pair_finder *finder = pairs_create(&writer.query);
    while (program_goes_on(slide_clock_read(&slides, source))) {
        for (enum slide_event event; (event = slide_clock_next(&slides));) {
            if (event == SLIDE_ROWS) {
                program_check(sketcher_add(&buffers, &slides.rows));
            } else {
                program_check(sketcher_close_slide(&buffers, &slides));
                count_pairs(finder, buffers.window, &slides.closed);
            }
        }
    }
    pairs_destroy(finder);
    sketcher_free(&buffers);
    source->close(source);
    return output_close();
}
