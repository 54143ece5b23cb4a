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
#include "text/read/key_table.h"
#include "text/read/requests.h"
#include "window.h"

#include <limits.h>
#include <math.h>
#include <unistd.h>

static struct request_settings settings = {{READ_KEYS, .seed = 1}, .lateness = LATENESS_UNSET};
static struct slide_clock slides;
static struct saved_facts facts;
static struct counts counts;
static group_counts list;
static struct source *source;
static struct table table = {.out = &output};
static double error = 0.005;
static uint64_t groups = 8, group_size = 16;
static int method, format;
static const char *save_path;
static bool merging, overlapping, with_bounds;

static const struct option_spec options[] = {
    KEY_OPTION(settings.reading),
    {"by", "FIELD", "count each value of this field apart; it may be repeated", OPTION_TEXTS,
     &settings.reading.groups},
    {"window", "DURATION", "count over a sliding window, and print a row each slide",
     OPTION_DURATION, &slides.pacing.window, 0.001, 1e10},
    {"slide", "DURATION", "how far the window moves (1; past 10m, a sixtieth of it)",
     OPTION_DURATION, &slides.pacing.slide, 0.001, 1e10},
    {"exact", nullptr, "give the true count beside the estimate", OPTION_FLAG,
     &facts.rules.exact_too},
    {"bounds", nullptr, "give the least and the most that it can be, as a terminal gets",
     OPTION_FLAG, &with_bounds},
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
    {"overlap", nullptr, "the two inputs are saved sketches: count the keys in both", OPTION_FLAG,
     &overlapping},
    READ_AND_WRITING_OPTIONS(settings.reading, format, "table|" TABLE_STYLES),
    REQUEST_TIME_OPTIONS(settings),
    {},
};

static const struct command command = {
    "cms-distinct",
    "[OPTION...] [FILE...]",
    "Estimates how many different lines, or values of a field, there are.",
    "nc localhost 9000 </dev/null | cms-distinct --key 2 --window 30 --slide 10",
    options,
    .most_operands = INT_MAX,
};

/* What the rows being printed have in common. */
static struct {
    bool windowed, dated, spreadsheet;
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
    key_table_add(&table, page.spreadsheet ? "Group" : "group", group->name, facts.group_parts,
                  true);
    if (page.spreadsheet)
        table_count(&table, "Ground Truth", group->exact);
    table_count(&table, page.spreadsheet ? "Estimation" : "distinct", group->estimate);
    if (facts.rules.exact_too && !page.spreadsheet)
        table_count(&table, "exact", group->exact);
    if (with_bounds) {
        table_count(&table, "low", group->low);
        table_count(&table, "high", group->high);
    }
    table_end_row(&table);
    output_flush_if_large();
}

static void start_page(enum stream_clock clock)
{
    page.spreadsheet = page.windowed && facts.rules.exact_too && table.style == TABLE_CSV;
    page.dated = page.spreadsheet || (page.windowed && clock == STREAM_CALENDAR);
    page.origin = clock == STREAM_ARRIVAL ? 0 : NEVER;
    page.date_of_zero = clock == STREAM_ARRIVAL ? time_round_down(page.date_of_zero, SECOND) : 0;
    bool lone = !page.windowed && !facts.group_parts && !facts.rules.exact_too && !with_bounds;
    if (!lone && table_begin_heading(&table))
        print_row(&(struct group_count){});
}

static void print_slide(const struct slide *slide)
{
    page.origin = page.origin == NEVER ? slide->time - slides.pacing.slide : page.origin;
    if (slide_clock_late_is_news(slide, slide->place == SLIDE_FINAL, &page.late_named, ""))
        program_warn("%s", error_message());
    page.slide = *slide;
    ARRAY_EACH (group, &list)
        print_row(group);
    if (!list.count && !facts.group_parts)
        print_row(&(struct group_count){});
}

static void add_rows(struct counts *pane, const struct row_run *rows)
{
    static uint64_t hashes[BATCH_ROWS];
    const struct batch *batch = rows->batch;
    for (uint32_t row = rows->first, start = row; row < rows->end; row++) {
        hashes[row] = key_hash_of_label(batch_label(batch, row));
        if (row + 1 < rows->end &&
            (!facts.group_parts || batch->servers[row + 1] == batch->servers[row]))
            continue;
        struct slice group = names_get(batch->server_names, batch->servers[row] & ~BATCH_LABELLED);
        counts_add(pane, &facts.rules, facts.group_parts ? group : slice_of(""), hashes + start,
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

    static struct count_window window = {&facts.rules, .oldest_block = INT64_MIN};
    window.block_length =
        slides.pacing.slide *
        (int64_t)ceil(sqrt((double)slides.pacing.window / (double)slides.pacing.slide));
    start_page(slides.pacing.clock);
    do {
        const struct batch *batch;
        slide_clock_offer(&slides, program_goes_on(source->next(source, &batch)) ? batch : nullptr);
        for (enum slide_event event; (event = slide_clock_next(&slides));) {
            if (event == SLIDE_ROWS) {
                add_rows(page.windowed ? count_window_pane(&window, slides.rows.pane) : &counts,
                         &slides.rows);
            } else if (slides.closed.place != SLIDE_EXTRA) {
                if (page.windowed)
                    count_window_close(&window, slides.closed.time - slides.pacing.window, &list);
                else
                    counts_list(&counts, &(struct counts){}, &facts.rules, &list);
                print_slide(&slides.closed);
            }
        }
    } while (!slides.ending);
}

static void count_batch(void *half, const struct key_reader *feed)
{
    counts_add(half, &facts.rules, slice_of(""), feed->hashes.items, feed->hashes.count);
}

/* The usual job needs neither times nor groups, and is several times quicker without them. */
static void count_keys(char **files)
{
    static struct counts later;
    bool took_both = false;
    program_check(merging ? saved_merge(files, &counts, &facts)
                          : key_reader_take_all(&settings.reading, files, count_batch,
                                                (void *[]){&counts, &later}, &took_both));
    if (took_both)
        counts_absorb(&counts, &facts.rules, &later);
    counts_list(&counts, &(struct counts){}, &facts.rules, &list);
    start_page(STREAM_UNTIMED);
    print_slide(&slides.open);
}

/* The overlap is the two counts less their union, so it has the doubt of all three. */
static void print_overlap_row(struct group_count first, struct group_count second,
                              struct group_count both)
{
    double most = fmin((double)first.estimate, (double)second.estimate);
    double overlap = fmin(
        fmax((double)first.estimate + (double)second.estimate - (double)both.estimate, 0), most);
    double doubt = ceil(
        hypot(hypot((double)(first.high - first.estimate), (double)(second.high - second.estimate)),
              (double)(both.high - both.estimate)));
    key_table_add(&table, "group", both.name, facts.group_parts, true);
    table_count(&table, "overlap", (uint64_t)overlap);
    table_count(&table, "low", (uint64_t)fmax(overlap - doubt, 0));
    table_count(&table, "high",
                (uint64_t)fmin(overlap + doubt, fmin((double)first.high, (double)second.high)));
    table_count(&table, "first", first.estimate);
    table_count(&table, "second", second.estimate);
    table_count(&table, "union", both.estimate);
    buffer_printf(table_cell(&table, (struct table_column){"jaccard"}), "%.4f",
                  fmin(overlap / fmax((double)both.estimate, 1), 1));
    table_end_row(&table);
}

static void print_overlap(char **files)
{
    static struct counts second;
    const struct counts none = {};
    const struct group_count blank = {slice_of("")};
    program_check(saved_merge((char *[]){files[0], nullptr}, &counts, &facts) &&
                  saved_merge(files + 1, &second, &facts));
    counts_list(&counts, &second, &facts.rules, &list);
    if (table_begin_heading(&table))
        print_overlap_row(blank, blank, blank);
    if (!list.count && !facts.group_parts)
        print_overlap_row(blank, blank, blank);
    ARRAY_EACH (both, &list)
        print_overlap_row(counts_of_group(&counts, &none, &facts.rules, both->name),
                          counts_of_group(&second, &none, &facts.rules, both->name), *both);
}

static void check_saving(char **files)
{
    if (page.windowed && (save_path || merging || overlapping))
        program_misuse("--save, --merge and --overlap take no --window");
    if ((merging || overlapping) &&
        (facts.rules.exact_too || facts.group_parts || settings.reading.keys.count ||
         read_chooses_rows(&settings.reading)))
        program_misuse("--merge and --overlap count what was saved, so they take no --exact, "
                       "--by or --key, and cannot choose rows");
    if (overlapping && (merging || save_path || !files[0] || !files[1] || files[2]))
        program_misuse("--overlap takes two saved counts, and no --merge or --save");
    if (save_path &&
        !compare_is_fit_to_save(save_path, SAVED_MAGIC, merging ? nullptr : input_paths(files)))
        program_misuse("%s", error_message());
}

int main(int argc, char **argv)
{
    format = !isatty(STDOUT_FILENO);
    char **files = options_parse(&command, argc, argv);
    table.style = (enum table_style)read_share_format(&settings.reading, format, TABLE_JSON + 1,
                                                      !isatty(STDOUT_FILENO));
    with_bounds |= table.style == TABLE_ALIGNED && isatty(STDOUT_FILENO);
    asked_fields_settle(&settings.reading);
    facts.rules.estimate =
        (struct distinct_rules){(enum distinct_method)method, distinct_precision_for(error),
                                (uint32_t)groups, (uint32_t)group_size};
    page.windowed = slides.pacing.window;
    facts.seed = settings.reading.seed;
    facts.group_parts = settings.reading.groups.count;
    if (!page.windowed &&
        (slides.pacing.slide || settings.rate > 0 || read_wants_time(&settings.reading)))
        program_misuse("--slide, --rate and --time need --window");
    check_saving(files);
    pacing_fill_in(&slides.pacing, 0, SECOND);
    if (!pacing_check(&slides.pacing))
        program_misuse("%s", error_message());
    settings.reading.untimed = !page.windowed || settings.rate > 0;
    interrupt_allow();
    memory_set_budget(0, "leave out --exact, raise --error or --slide, or group --by fewer values");

    (overlapping                          ? print_overlap
     : page.windowed || facts.group_parts ? count_rows
                                          : count_keys)(files);
    if (save_path)
        program_check(saved_write(save_path, &counts, facts));
    return output_close();
}
