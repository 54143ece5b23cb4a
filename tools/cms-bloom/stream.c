/* The actions that read keys: add, check and new. */
#include "base/clock.h"
#include "base/io/interrupt.h"
#include "base/io/output.h"
#include "base/program.h"
#include "store.h"
#include "text/read/key_reader.h"
#include "window.h"
#include "wire/filter_file.h"

#include <inttypes.h>
#include <stdlib.h>

static struct key_reader feed;
static struct bloom bloom;
static ARRAY(bool) found; /* for each key of the batch */

static void start_feed(const struct settings *settings, uint64_t seed, char **files)
{
    struct read_options reading = settings->reading;
    reading.seed = seed;
    key_reader_start(&feed, &reading, files);
}

static enum step next_batch(const struct settings *settings, int64_t deadline)
{
    static bool header_done;
    enum step step = key_reader_next(&feed, deadline);
    program_check(step != STEP_FAILED);
    array_reserve(&found, feed.hashes.count + 1);
    if (settings->prints_header && !header_done && feed.reader.header.size) {
        buffer_add_slice(&output, buffer_slice(&feed.reader.header));
        buffer_add_byte(&output, '\n');
        header_done = true;
    }
    return step;
}

static bool has_key_that_is(size_t record, bool wanted)
{
    bool has = false;
    for (size_t key = key_reader_first_key(&feed, record); key < feed.key_ends[record]; key++)
        has |= found.items[key] == wanted;
    return has;
}

/* Chooses the records with a key whose `found` is `wanted`, or if `inverted` the others. Returns
 * how many there are. */
static size_t choose(bool wanted, bool inverted, bool chosen[KEY_BATCH])
{
    size_t count = 0;
    for (size_t record = 0; record < feed.record_count; record++) {
        chosen[record] = has_key_that_is(record, wanted) != inverted;
        count += chosen[record];
    }
    return count;
}

static void print_chosen(const bool chosen[KEY_BATCH])
{
    /* A short line is copied whether chosen or not, since the choice cannot be predicted. */
    constexpr int SHORT_LINE = 64;
    const struct slice *lines = feed.lines;
    size_t count = feed.record_count;
    char *end = buffer_reserve(&output, (size_t)(slice_end(lines[count - 1]) - lines->data));
    for (size_t i = 0; i < count; i++) {
        memcpy(end, lines[i].data, SHORT_LINE);
        if (lines[i].size > SHORT_LINE && chosen[i])
            memcpy(end, lines[i].data, lines[i].size);
        end += chosen[i] ? lines[i].size : 0;
    }
    output.size = (size_t)(end - output.data);
}

static uint64_t add_batch(void)
{
    uint64_t fresh = 0;
    program_check(bloom_add(&bloom, feed.hashes.items, feed.hashes.count, found.items));
    for (size_t key = 0; key < feed.hashes.count; key++)
        fresh += !found.items[key];
    store_warn_if_overfull(&bloom);
    return fresh;
}

int action_add(const struct settings *settings, char **operands)
{
    bool existed = store_open_for_change(&bloom, settings, operands[0]);
    uint64_t fresh = 0;
    start_feed(settings, bloom.parameters.seed, operands + 1);
    while (next_batch(settings, NEVER) == STEP_READY)
        fresh += add_batch();
    if (fresh || !existed)
        store_save(&bloom, operands[0]);
    buffer_printf(&output, "%" PRIu64 "\n", fresh);
    return EXIT_SUCCESS;
}

int action_check(const struct settings *settings, char **operands)
{
    static struct filter_file file;
    uint64_t total = 0;
    program_check(filter_file_open(&file, operands[0]) && filter_file_load_for(&file, nullptr, 0));
    start_feed(settings, file.bloom.parameters.seed, operands + 1);
    while (next_batch(settings, NEVER) == STEP_READY) {
        bool chosen[KEY_BATCH];
        program_check(filter_file_load_for(&file, feed.hashes.items, feed.hashes.count));
        bloom_find(&file.bloom, feed.hashes.items, feed.hashes.count, found.items);
        size_t count = choose(true, settings->invert, chosen);
        total += count;
        if (settings->all &&
            (count < feed.record_count || memchr(found.items, false, feed.hashes.count)))
            return EXIT_FAILURE;
        if (!settings->all && settings->quiet && count)
            return EXIT_SUCCESS;
        for (size_t record = 0; settings->flags && record < feed.record_count; record++)
            buffer_add(&output, chosen[record] ? "1\n" : "0\n", 2);
        if (!settings->all && !settings->quiet && !settings->count && !settings->flags)
            print_chosen(chosen);
    }
    if (settings->count)
        buffer_printf(&output, "%" PRIu64 "\n", total);
    return !settings->all && !settings->flags && !total;
}

static void pass_on_new(void)
{
    bool chosen[KEY_BATCH];
    choose(false, false, chosen);
    print_chosen(chosen);
}

/* Says whether the filter came from its file. */
static bool open_filter(const struct settings *settings, const char *path, uint64_t *seed)
{
    if (settings->window)
        return window_open(settings, path, seed);
    bool existed = path && store_open_for_change(&bloom, settings, path);
    if (!path)
        store_create(&bloom, settings);
    *seed = bloom.parameters.seed;
    return existed;
}

int action_new(const struct settings *settings, char **operands)
{
    const int64_t between_saves = 60 * SECOND;
    const char *path = operands[0] && strcmp(operands[0], "-") != 0 ? operands[0] : nullptr;
    char **files = operands + (operands[0] != nullptr);
    uint64_t seed;
    bool unsaved = !open_filter(settings, path, &seed);
    interrupt_allow();
    start_feed(settings, seed, files);
    int64_t next_save = clock_steady() + between_saves;
    for (enum step step = STEP_IDLE; step != STEP_END;) {
        step = next_batch(settings, path && unsaved ? next_save : NEVER);
        if (step == STEP_READY && settings->window)
            window_add(settings, &feed, found.items);
        if (step == STEP_READY && (settings->window || add_batch())) {
            unsaved = true;
            pass_on_new();
        }
        if (path && unsaved && (step == STEP_END || clock_steady() >= next_save)) {
            output_flush(); /* a key is remembered only once its line has been passed on */
            if (settings->window)
                window_save(path, seed);
            else
                store_save(&bloom, path);
            unsaved = false;
            next_save = clock_steady() + between_saves;
        }
    }
    window_report();
    return EXIT_SUCCESS;
}
