/* cms-distinct: estimates the number of distinct keys, in all or over a sliding window. */
#include "base/clock.h"
#include "base/io/compare.h"
#include "base/io/interrupt.h"
#include "base/io/output.h"
#include "base/io/table.h"
#include "base/program.h"
#include "saved.h"
#include "sketch/window/slide_clock.h"
#include "text/read/key_reader.h"
#include "text/read/requests.h"
#include "whole.h"

#include <limits.h>
#include <unistd.h>

static struct request_settings settings = {{READ_KEYS, .seed = 1}, .lateness = LATENESS_UNSET};
static struct slide_clock slides;
static struct counts counts;
static struct source *source;
static struct table table = {.out = &output};
static double error = 0.005;
static uint64_t groups = 8, group_size = 16;
static int method, format;
static const char *save_path;
static bool merging;

static const struct option_spec options[] = {
    KEY_OPTION(settings.reading),
    {"by", "FIELD", "count each value of this field apart", OPTION_TEXT,
     &settings.reading.fields[ROLE_SERVER]},
    {"window", "DURATION", "count over a sliding window, and print a row each slide",
     OPTION_DURATION, &slides.pacing.window, 0.001, 1e10},
    {"slide", "DURATION", "how far the window moves (1)", OPTION_DURATION, &slides.pacing.slide,
     0.001, 1e10},
    {"exact", nullptr, "give the true count beside the estimate", OPTION_FLAG, &counts.exact_too},
    {"method", "ull|fm", "UltraLogLog (the default), or classic Flajolet-Martin", OPTION_CHOICE,
     &method},
    {"error", "E", "ull: the relative standard error (0.005)", OPTION_REAL, &error, 0.0001, 0.5},
    {"groups", "N", "fm: groups to take the median of (8)", OPTION_COUNT, &groups, 1, 1024},
    {"group-size", "N", "fm: hash functions to average in each (16)", OPTION_COUNT, &group_size, 1,
     1024},
    {"seed", "N", "chooses the hash function (1)", OPTION_COUNT, &settings.reading.seed, 0, 2e19},
    {"save", "FILE", "also keep the sketches in this file", OPTION_TEXT, &save_path},
    {"merge", nullptr, "the inputs are saved sketches: count them all together", OPTION_FLAG,
     &merging},
    READ_AND_WRITING_OPTIONS(settings.reading, format, "table|" TABLE_STYLES),
    REQUEST_TIME_OPTIONS(settings),
    {},
};

static const struct command command = {
    "cms-distinct",
    "[OPTION...] [FILE...]",
    "Estimates how many different lines, or values of a field, there are.",
    "nc localhost 9000 | cms-distinct --key 2 --window 30 --slide 10",
    options,
    .most_operands = INT_MAX,
};

/* What the rows being printed have in common. */
static struct {
    bool windowed, grouped, dated, spreadsheet;
    uint64_t late_named;
    int64_t origin, date_of_zero;
    struct slide slide;
} page;

static void print_row(const struct group_count *group)
{
    if (page.windowed && !page.spreadsheet)
        buffer_add_seconds(table_cell(&table, (struct table_column){"seconds"}),
                           page.slide.time - page.origin);
    if (page.dated)
        table_date(&table, page.spreadsheet ? "Time" : "time", page.date_of_zero + page.slide.time);
    if (page.grouped)
        table_name(&table, page.spreadsheet ? "Group" : "group", group->name);
    if (page.spreadsheet)
        table_count(&table, "Ground Truth", group->exact);
    table_count(&table, page.spreadsheet ? "Estimation" : "distinct", group->estimate);
    if (counts.exact_too && !page.spreadsheet)
        table_count(&table, "exact", group->exact);
    table_end_row(&table);
    output_flush_if_large();
}

static void start_page(enum stream_clock clock)
{
    page.spreadsheet = page.windowed && counts.exact_too && table.style == TABLE_CSV;
    page.dated = page.spreadsheet || (page.windowed && clock == STREAM_CALENDAR);
    page.origin = clock == STREAM_ARRIVAL ? 0 : NEVER;
    page.date_of_zero = clock == STREAM_ARRIVAL ? time_round_down(page.date_of_zero, SECOND) : 0;
    bool lone = !page.windowed && !page.grouped && !counts.exact_too;
    if (!lone && table_begin_heading(&table))
        print_row(&(struct group_count){});
}

static void print_slide(const struct slide *slide)
{
    page.origin = page.origin == NEVER ? slide->time - slides.pacing.slide : page.origin;
    if (slide_clock_late_is_news(slide, slide->place == SLIDE_FINAL, &page.late_named, ""))
        program_warn("%s", error_message());
    page.slide = *slide;
    counts_visit(&counts, print_row);
    if (!counts.panes.count && !page.grouped)
        print_row(&(struct group_count){});
}

static void add_rows(const struct row_run *rows)
{
    static uint64_t hashes[BATCH_ROWS];
    const struct batch *batch = rows->batch;
    for (uint32_t row = rows->first, start = row; row < rows->end; row++) {
        hashes[row] = key_hash_of_label(batch_label(batch, row));
        if (row + 1 < rows->end &&
            (!page.grouped || batch->servers[row + 1] == batch->servers[row]))
            continue;
        struct slice group = names_get(batch->server_names, batch->servers[row] & ~BATCH_LABELLED);
        counts_add(&counts, rows->pane, page.grouped ? group : slice_of(""), hashes + start,
                   row + 1 - start);
        start = row + 1;
    }
}

static void count_rows(char **files)
{
    page.date_of_zero = clock_read(CLOCK_REALTIME);
    source = requests_open(&settings, files);
    program_check(source);
    if (page.windowed && source->clock == STREAM_UNTIMED)
        program_misuse("the input has no times for --window to go by: give --time or --rate");
    slides.pacing.clock = page.windowed ? source->clock : STREAM_UNTIMED;
    slides.lateness = source->lateness;

    start_page(slides.pacing.clock);
    do {
        const struct batch *batch;
        slide_clock_offer(&slides, program_goes_on(source->next(source, &batch)) ? batch : nullptr);
        for (enum slide_event event; (event = slide_clock_next(&slides));) {
            if (event == SLIDE_ROWS) {
                add_rows(&slides.rows);
            } else if (slides.closed.place != SLIDE_EXTRA) {
                if (page.windowed)
                    counts_expire(&counts, slides.closed.time - slides.pacing.window);
                print_slide(&slides.closed);
            }
        }
    } while (!slides.ending);
}

/* The usual job needs neither times nor groups, and is several times quicker without them. */
static void count_keys(char **files)
{
    struct saved_facts facts = {settings.reading.seed};
    program_check(merging ? saved_merge(files, &counts, &facts)
                          : whole_count(&counts, &settings.reading, files));
    settings.reading.seed = facts.seed;
    page.grouped = facts.grouped;
    start_page(STREAM_UNTIMED);
    print_slide(&slides.open);
}

static void check_saving(char **files)
{
    if (page.windowed && (save_path || merging))
        program_misuse("--save and --merge take no --window");
    if (merging && (counts.exact_too || page.grouped || settings.reading.fields[ROLE_CLIENT]))
        program_misuse("--merge counts what was saved, so it takes no --exact, --by or --key");
    do {
        if (save_path && !merging && compare_is_one_file(save_path, *input_paths(files)))
            program_misuse("--save would overwrite the input %s", save_path);
    } while (*files && *++files);
    if (save_path && strcmp(save_path, "-") == 0)
        program_misuse("--save takes the name of a file");
}

int main(int argc, char **argv)
{
    format = !isatty(STDOUT_FILENO);
    char **files = options_parse(&command, argc, argv);
    table.style = (enum table_style)read_share_format(&settings.reading, format, TABLE_JSON + 1,
                                                      !isatty(STDOUT_FILENO));
    counts.rules =
        (struct distinct_rules){(enum distinct_method)method, distinct_precision_for(error),
                                (uint32_t)groups, (uint32_t)group_size};
    page.windowed = slides.pacing.window;
    page.grouped = settings.reading.fields[ROLE_SERVER];
    if (!page.windowed &&
        (slides.pacing.slide || settings.rate > 0 || read_wants_time(&settings.reading)))
        program_misuse("--slide, --rate and --time need --window");
    check_saving(files);
    slides.pacing.slide = slides.pacing.slide ? slides.pacing.slide : SECOND;
    if (!pacing_check(&slides.pacing))
        program_misuse("%s", error_message());
    settings.reading.untimed = !page.windowed || settings.rate > 0;
    interrupt_allow();
    memory_set_budget(0, "leave out --exact, raise --error or --slide, or group --by fewer values");

    (page.windowed || page.grouped ? count_rows : count_keys)(files);
    if (save_path)
        program_check(saved_write(save_path, &counts,
                                  (struct saved_facts){settings.reading.seed, page.grouped}));
    return output_close();
}
