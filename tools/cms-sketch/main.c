/* cms-sketch: keeps a count-min sketch for each server over a sliding window, and publishes them in
 * shared memory after every slide. */
#include "base/clock.h"
#include "base/io/output.h"
#include "base/program.h"
#include "restore.h"
#include "snapshot_lines.h"
#include "text/read/requests.h"
#include "wall_clock.h"
#include "wire/export/binary_source.h"
#include "wire/export/merge.h"
#include "wire/export/run.h"
#include "wire/segment/segment.h"

static struct window_settings settings = WINDOW_DEFAULTS;
static struct snapshot_lines lines = {.readers = 1};
static double epsilon, delta;
static uint64_t seed = SEED_UNSET;
static bool exporting;
static const char *site_name = "", *state_path;
static struct source *source;
static struct state_file state;
static struct window window;

static const struct option_spec options[] = {
    WINDOW_OPTIONS(settings),
    WINDOW_HOLD_OPTION(settings),
    {"epsilon", "E", "error bound: a sketch has e/E columns (0.001)", OPTION_REAL, &epsilon,
     SHAPE_LEAST_EPSILON, 0.99},
    {"delta", "D", "chance of passing the bound: it has ln(1/D) rows (0.01)", OPTION_REAL, &delta,
     SHAPE_LEAST_DELTA, 0.99},
    {"seed", "N", "chooses the hash functions (1)", OPTION_COUNT, &seed, 0, 1e19},
    {"shm", "NAME", "name of the shared-memory segment (a new one)", OPTION_TEXT,
     &lines.segment_name, .reach = OPTION_ONE_HOST},
    {"readers", "N", "how many pair counters to wait for, as behind tee (1)", OPTION_COUNT,
     &lines.readers, 0, SEGMENT_SEATS, .reach = OPTION_BY_HAND},
    {"export", nullptr, "instead, write each slide's sketches to standard output", OPTION_FLAG,
     &exporting, .reach = OPTION_BY_HAND},
    {"name", "NAME", "what cms-merge calls the export if it goes missing", OPTION_TEXT, &site_name,
     .reach = OPTION_BY_HAND},
    {"state", "FILE", "keep the window in this file, and pick it up from there", OPTION_TEXT,
     &state_path, .reach = OPTION_ONE_HOST},
    {},
};

static const struct command command = {
    "cms-sketch",
    "[OPTION...] [FILE]",
    "Sketches each server's clients over a sliding window, into shared memory.",
    "cms-parse trace.csv | cms-sketch --window 5m --slide 10 | cms-pairs --tau 3000",
    options,
    .most_operands = 1,
};

/* What the options leave open is as in the export being read, if there is one. */
static struct export_header settle_parameters(void)
{
    const struct export_header *given = merge_header(source);
    struct shape usual = given ? given->shape : shape_for(0.001, 0.01, 1);
    if (!settings.pacing.slide && exporting)
        settings.pacing.slide = given ? given->slide : SECOND;
    if (!settings.pacing.slide && state_path)
        settings.pacing.slide = state_file_slide(state_path);
    if (!binary_source_settle_pacing(source, &settings.pacing, settings.every))
        program_misuse("%s", error_message());
    struct export_header header = {shape_for(epsilon > 0 ? epsilon : usual.epsilon,
                                             delta > 0 ? delta : usual.delta,
                                             seed != SEED_UNSET ? seed : usual.seed),
                                   given ? given->slide : settings.pacing.slide, source->clock,
                                   source->text_clients, given ? given->live : source->live};
    if (given && !export_match(given, &header))
        program_misuse("the export does not match the options given: %s", error_message());
    if (!export_set_name(&header, site_name))
        program_misuse("%s", error_message());
    header.slide = settings.pacing.slide;
    return header;
}

/* What is exported or saved must mean the same on another host, or in another run. */
static void use_lasting_times(struct export_header *header)
{
    int64_t offset;
    if (lines.live) {
        source = wall_clock_open(source, &offset);
        lines.start = -offset;
        header->live = true;
    } else if (source->clock == STREAM_ARRIVAL) {
        source->clock = STREAM_TRACE;
    }
    header->clock = settings.pacing.clock = source->clock;
    if (state_path && source->clock == STREAM_UNTIMED)
        program_misuse("--state needs an input that has times, or a live one");
    if (!state_path)
        return;
    lines.origin.is_restored = state_file_slide(state_path);
    program_check(state_file_open(&state, state_path, header, settings.pacing.window, source));
    lines.origin.state = realpath(state_path, nullptr);
    source = restore_open(&state, source, lines.live);
}

static bool add(const struct row_run *rows)
{
    if (state_path)
        state_file_note(&state, rows);
    return window_add(&window, rows);
}

static bool publish(const struct slide_clock *slides)
{
    const struct slide *slide = &slides->closed;
    lines.line.span = slides->span;
    if (state_path && slide->place != SLIDE_EXTRA && !state_file_append(&state, &window, slide))
        return false;
    enum step step = snapshot_lines_publish(&lines, &window, slide);
    window_move_on(&window, step == STEP_READY || !window_has_changed(&window));
    return step != STEP_FAILED;
}

/* Readers get what was published before a failure. */
static void check(bool succeeded)
{
    if (!succeeded)
        snapshot_lines_close(&lines);
    program_check(succeeded);
}

static void check_options(void)
{
    if (state_path && settings.pacing.window == WINDOW_ALL)
        program_misuse("--state keeps a sliding window; for --window all, keep an --export");
    if (settings.pacing.slide)
        pacing_fill_in(&settings.pacing, settings.every, SECOND);
    if (exporting && (state_path || lines.segment_name))
        program_misuse("--export keeps no window, so it takes no --state or --shm");
    /* In an export the window only says how late is too late. */
    if (exporting && settings.pacing.slide && settings.pacing.window != WINDOW_ALL)
        settings.pacing.window = -time_round_down(-settings.pacing.window, settings.pacing.slide);
    if (settings.pacing.slide && !pacing_check(&settings.pacing))
        program_misuse("%s", error_message());
}

int main(int argc, char **argv)
{
    char **files = options_parse(&command, argc, argv);
    lines.start = program_started();
    check_options();
    memory_set_budget(settings.memory,
                      "lower --hold, raise --epsilon or --slide, shorten --window, or raise "
                      "--memory if the machine has more");

    struct input input;
    program_check(binary_source_open(files[0], &input, &source));
    program_check(source || (source = requests_open_records(&input)));
    lines.live = source->clock == STREAM_ARRIVAL && !source->stored;
    static struct export_header header;
    header = settle_parameters();
    if (exporting || state_path)
        use_lasting_times(&header);
    if (exporting) {
        program_check(export_run(&settings, &header, source));
        return output_close();
    }

    struct slide_clock slides = slide_clock_for(&settings.pacing, source);
    window = (struct window){settings,
                             {&header.shape},
                             .is_only_published = !state_path,
                             .must_go_on = !source->stored || state_path};
    program_check(snapshot_lines_open(&lines, &header.shape, &settings.pacing, source));
    enum step step;
    while ((step = slide_clock_read(&slides, source)) == STEP_READY)
        for (enum slide_event event; (event = slide_clock_next(&slides));)
            check(event == SLIDE_ROWS ? add(&slides.rows)
                                      : window_close(&window, &slides) && publish(&slides));
    check(step == STEP_END);
    snapshot_lines_close(&lines);
    window_free(&window);
    source->close(source);
    return output_close();
}
