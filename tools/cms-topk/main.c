/* cms-topk: lists the most frequent keys, in all or over a sliding window. */
#include "base/io/compare.h"
#include "base/io/interrupt.h"
#include "base/io/output.h"
#include "base/program.h"
#include "listing.h"
#include "saved.h"
#include "sketch/window/slide_clock.h"
#include "text/read/key_reader.h"
#include "text/read/requests.h"
#include "window.h"

#include <limits.h>
#include <unistd.h>

constexpr uint64_t USUAL_CAPACITY = 100'000;
constexpr uint64_t GROUPED_CAPACITY = 800'000;

static struct request_settings settings = {{.seed = 1, .keeps_text = true, .counts_once = true},
                                           .lateness = LATENESS_UNSET};
static struct listing listing = {{.out = &output}, .length = 10};
static struct slide_clock slides;
static struct tally tally;
static struct source *source;
static uint64_t capacity;
static int format;
static const char *save_path;
static bool merging;

static const struct option_spec options[] = {
    {"size", "N|all", "how many keys to list (10)", OPTION_COUNT, &listing.length, 1, 1e18, 'n'},
    KEY_OPTION(settings.reading),
    {"weight", "FIELD", "sum this field, such as bytes, and do not count records", OPTION_TEXT,
     &settings.reading.weight},
    {"by", "FIELD", "give a list for each value of this field; it may be repeated", OPTION_TEXTS,
     &settings.reading.groups},
    {"window", "DURATION", "count over a sliding window", OPTION_DURATION, &slides.pacing.window,
     0.001, 1e10},
    {"every", "DURATION", "list this often (with a window: 1, or past 10m a sixtieth of it)",
     OPTION_DURATION, &slides.pacing.slide, 0.001, 1e10},
    {"capacity", "N", "be exact up to this many keys (100000; with --by 800000)", OPTION_COUNT,
     &capacity, 2, TOP_KEYS_MOST},
    {"save", "FILE", "also keep the counts in this file", OPTION_TEXT, &save_path},
    {"merge", nullptr, "the inputs are saved counts: list them all together", OPTION_FLAG,
     &merging},
    READ_AND_WRITING_OPTIONS(settings.reading, format, "table|" TABLE_STYLES),
    REQUEST_TIME_OPTIONS(settings),
    {},
};

static const struct command command = {
    "cms-topk",
    "[OPTION...] [FILE...]",
    "Lists the most frequent lines, or values of a field, in bounded memory.",
    "cms-topk -n 20 --key client --weight bytes access.log",
    options,
    .most_operands = INT_MAX,
};

static size_t longest_text(void)
{
    return KEY_TEXT_LIMIT + (tally.group_parts ? sizeof(uint16_t) + NAME_LIMIT : 0);
}

static void count_batch(void *keys, const struct key_reader *feed)
{
    top_keys_count(keys, feed->hashes.items, feed->texts.items,
                   feed->weights.count ? feed->weights.items : nullptr, feed->hashes.count,
                   longest_text());
}

static void count_whole_input(char **files)
{
    static struct top_keys later;
    later.capacity = tally.keys.capacity;
    bool took_both;
    program_check(key_reader_take_all(&settings.reading, files, count_batch,
                                      (void *[]){&tally.keys, &later}, &took_both));
    if (took_both)
        top_keys_add(&tally.keys, &later);
}

/* A key in a group is hashed with it, as when the whole input is counted, so that the two merge. */
static void count_rows(struct top_keys *keys, const struct row_run *rows)
{
    static uint64_t hashes[BATCH_ROWS];
    static struct slice texts[BATCH_ROWS];
    static double weights[BATCH_ROWS];
    static struct buffer joined;
    const struct batch *batch = rows->batch;
    for (uint32_t row = rows->first; row < rows->end; row++) {
        struct slice label = labels_get(batch->labels.data, batch->clients[row]);
        hashes[row] = key_hash_of_label(label);
        texts[row] = key_text_of_label(label, &weights[row]);
        if (!tally.group_parts)
            continue;
        joined.size = 0;
        key_reader_join(&joined, &settings.reading,
                        names_get(batch->server_names, batch->servers[row] & ~BATCH_LABELLED),
                        texts[row]);
        uint64_t hash = hash_bytes(buffer_slice(&joined), texts[row].size < KEY_TEXT_LIMIT
                                                              ? hash_mix_seed(settings.reading.seed)
                                                              : hashes[row]);
        top_keys_count(keys, &hash, (struct slice[]){buffer_slice(&joined)}, &weights[row], 1,
                       longest_text());
    }
    if (!tally.group_parts)
        top_keys_count(keys, hashes + rows->first, texts + rows->first, weights + rows->first,
                       rows->end - rows->first, longest_text());
}

static void follow_stream(char **files)
{
    static struct key_window window = {&tally.keys};
    source = requests_open(&settings, files);
    program_check(source);
    if (source->clock == STREAM_UNTIMED)
        program_misuse(
            "the input has no times for --window or --every to go by: give --time or --rate");
    listing.clock = slides.pacing.clock = source->clock;
    slides.lateness = source->lateness;
    slides.forgetful = slides.pacing.window == WINDOW_ALL;
    window.pane_count = slides.forgetful ? 0 : (size_t)(slides.pacing.window / slides.pacing.slide);
    int64_t origin = source->clock == STREAM_ARRIVAL ? 0 : NEVER;
    uint64_t late_named = 0;
    while (program_goes_on(slide_clock_read(&slides, source))) {
        for (enum slide_event event; (event = slide_clock_next(&slides));) {
            if (event == SLIDE_ROWS)
                count_rows(key_window_pane(&window, slides.rows.pane), &slides.rows);
            if (event == SLIDE_ROWS || slides.closed.place == SLIDE_EXTRA)
                continue;
            key_window_close(&window, slides.closed.time - slides.pacing.window);
            if (slide_clock_late_is_news(&slides.closed, slides.closed.place == SLIDE_FINAL,
                                         &late_named, ""))
                program_warn("%s", error_message());
            origin = origin == NEVER ? slides.closed.time - slides.pacing.slide : origin;
            listing.time = slides.closed.time;
            listing.elapsed = listing.time - origin;
            listing_write(&listing, &tally);
        }
    }
}

static void settle_settings(char **files)
{
    struct read_options *reading = &settings.reading;
    struct pacing *pacing = &slides.pacing;
    asked_fields_settle(reading);
    bool is_timed = pacing->window || pacing->slide;
    if (!is_timed && (settings.rate > 0 || read_wants_time(reading)))
        program_misuse("--rate and --time need --window or --every");
    if (pacing->window && save_path)
        program_misuse("--save takes no --window");
    if (merging && (is_timed || reading->keys.count || reading->groups.count || reading->weight ||
                    read_chooses_rows(reading)))
        program_misuse("--merge lists what was saved, so it takes no --key, --by, --weight, "
                       "--window or --every, and cannot choose rows");
    if (save_path &&
        !compare_is_fit_to_save(save_path, SAVED_MAGIC, merging ? nullptr : input_paths(files)))
        program_misuse("%s", error_message());
    pacing->window = is_timed && !pacing->window ? WINDOW_ALL : pacing->window;
    if (is_timed)
        pacing_fill_in(pacing, 0, SECOND);
    if (is_timed && !pacing_check(pacing))
        program_misuse("--window must be a whole number of times --every (%.10g s)",
                       time_in_seconds(pacing->slide));
    reading->untimed = !is_timed || settings.rate > 0;
    capacity = capacity                           ? capacity
               : reading->groups.count || merging ? GROUPED_CAPACITY
                                                  : USUAL_CAPACITY;
    tally = (struct tally){{capacity},
                           reading->keys.count ? reading->keys.count : 1,
                           reading->groups.count,
                           reading->weight != nullptr};
}

int main(int argc, char **argv)
{
    format = !isatty(STDOUT_FILENO);
    char **files = options_parse(&command, argc, argv);
    listing.table.style = (enum table_style)read_share_format(
        &settings.reading, format, TABLE_JSON + 1, !isatty(STDOUT_FILENO));
    settle_settings(files);
    interrupt_allow();
    memory_set_budget(0, "lower --capacity, or lengthen --every");

    if (merging)
        program_check(saved_merge(files, &tally));
    else
        (slides.pacing.window ? follow_stream : count_whole_input)(files);
    if (save_path)
        program_check(saved_write(save_path, &tally));
    if (!slides.pacing.window)
        listing_write(&listing, &tally);
    return output_close();
}
