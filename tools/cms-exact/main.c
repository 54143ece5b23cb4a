/* cms-exact: does the work of cms-sketch | cms-pairs with exact counts. */
#include "base/clock.h"
#include "base/io/output.h"
#include "base/program.h"
#include "sketch/window/sketcher.h"
#include "text/read/requests.h"
#include "wire/binary_source.h"
#include "wire/records.h"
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

struct counter {
    struct pair_finder *finder;
    uint64_t version; /* of the window, when pairs were last counted */
    bool ended;
};

static bool count_pairs(void *context, const struct slide *slide, struct window *window, bool final)
{
    constexpr int WORTH_A_WAKE = 1 << 12;
    struct counter *counter = context;
    bool changed = counter->version != window_version(window);
    if (changed)
        results_set_findings(&writer, pairs_find(counter->finder, window_snapshot(window)));
    counter->version = window_version(window);
    results_write_slide(&output, &writer,
                        &(struct slide_line){.slide = *slide,
                                             .missing = source_missing(source),
                                             .after_end = counter->ended});
    if (final)
        lines_write_end(&output);
    counter->ended |= final;
    if (changed && window_rows(window) >= WORTH_A_WAKE)
        output_flush();
    output_flush_if_large();
    return true;
}

int main(int argc, char **argv)
{
    char **files = options_parse(&command, argc, argv);
    if (!pair_query_check(&writer.query))
        program_misuse("%s", error_message());
    memory_set_budget(settings.memory, "shorten --window, use cms-sketch and cms-pairs, or raise "
                                       "--memory if the machine has more");

    source = requests_open_records(files[0], records_are_binary, binary_source_open);
    program_check(source);
    if (!binary_source_settle_pacing(source, &settings.pacing))
        program_misuse("%s", error_message());
    results_write_header(&output, &writer, &settings.pacing);
    struct counter counter = {pairs_create(&writer.query), .version = UINT64_MAX};
    program_check(
        sketcher_run(&settings, nullptr, source, &(struct sketcher_client){&counter, count_pairs}));
    pairs_destroy(counter.finder);
    source->close(source);
    return output_close();
}
