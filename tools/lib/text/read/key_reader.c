#include "text/read/key_reader.h"

#include "base/hash.h"
#include "base/program.h"

void key_reader_start(struct key_reader *feed, const struct read_options *reading, char **paths)
{
    static char *standard_input[] = {"-", nullptr};
    *feed = (struct key_reader){*reading, hash_mix_seed(reading->seed),
                                *paths ? paths : standard_input, .stored = true};
    feed->reading.purpose = READ_KEYS;
    MEMORY_RESERVE(feed->hashes, feed->hash_capacity, KEY_BATCH);
}

void key_reader_start_like(struct key_reader *feed, const struct key_reader *model,
                           const struct input *input)
{
    static char *no_paths[] = {nullptr};
    key_reader_start(feed, &model->reading, no_paths);
    feed->paths = no_paths;
    feed->bad_lines.deferred = feed->reading_file = true;
    record_reader_start_like(&feed->reader, &model->reader, input, &feed->bad_lines);
}

static void close_file(struct key_reader *feed)
{
    if (feed->reading_file)
        record_reader_close(&feed->reader);
    feed->reading_file = false;
}

/* With the carriage return, if there is one, and the newline. */
static inline struct slice with_line_end(struct slice line)
{
    return (struct slice){line.data, line_with_return(line).size + 1};
}

static void take_whole_lines(struct key_reader *feed)
{
    const struct line_run lines = feed->reader.text.lines;
    size_t count = lines.count - lines.next < KEY_BATCH ? lines.count - lines.next : KEY_BATCH;
    uint64_t *hashes = feed->hashes;
    uint64_t seed = feed->hash_seed;
    size_t keys = 0;
    for (size_t i = 0; i < count; i++) {
        struct slice line = line_run_get(&lines, lines.next + i);
        hashes[keys] = hash_bytes(line, seed);
        keys += line.size > 0;
        feed->lines[i] = with_line_end(line);
        feed->key_ends[i] = keys;
    }
    feed->reader.text.lines.next += count;
    feed->record_count = count;
    feed->key_count = keys;
}

static void add_key(struct key_reader *feed, struct slice key)
{
    MEMORY_RESERVE(feed->hashes, feed->hash_capacity, feed->key_count + 1);
    feed->hashes[feed->key_count] = hash_bytes(key, feed->hash_seed);
    feed->key_count += key.size > 0;
}

static bool take_records(struct key_reader *feed)
{
    struct record_reader *reader = &feed->reader;
    const struct record *record = &reader->splitter.record;
    while (feed->record_count < KEY_BATCH) {
        enum reader_step step = record_reader_next(reader);
        if (step == READER_FAILED || step == READER_DRAINED)
            return step == READER_DRAINED;
        if (step == READER_MARK)
            continue;
        if (key_reader_has_times(feed) &&
            !field_values_time(&reader->values, &feed->times[feed->record_count])) {
            if (!record_reader_reject(reader))
                return false;
            continue;
        }
        add_key(feed, record_reader_key(reader));
        for (size_t i = 0; record->more_role == ROLE_CLIENT && i < record->more_count; i++)
            add_key(feed, record->more[i]);
        feed->lines[feed->record_count] = with_line_end(reader->line);
        feed->key_ends[feed->record_count++] = feed->key_count;
    }
    return true;
}

static enum step read_on(struct key_reader *feed, int64_t deadline)
{
    enum step step = feed->reading_file ? record_reader_fill(&feed->reader, deadline) : STEP_END;
    while (step == STEP_END && *feed->paths) {
        struct input input;
        close_file(feed);
        if (!input_open(&input, *feed->paths++))
            return STEP_FAILED;
        feed->reading_file = true;
        step = record_reader_start(&feed->reader, &feed->reading, &input, &feed->bad_lines);
        feed->stored &= feed->reader.text.stored;
    }
    if (step == STEP_END)
        bad_lines_report(&feed->bad_lines);
    if (step == STEP_END && feed->had_record && !feed->had_key && feed->reading.fields[ROLE_CLIENT])
        program_warn("no record has a value at '%s'", feed->reading.fields[ROLE_CLIENT]);
    return step;
}

enum step key_reader_next(struct key_reader *feed, int64_t deadline)
{
    feed->record_count = feed->key_count = 0;
    for (;;) {
        if (feed->reading_file && feed->reader.whole_lines)
            take_whole_lines(feed);
        else if (feed->reading_file && !take_records(feed))
            return STEP_FAILED;
        feed->had_record |= feed->record_count > 0;
        feed->had_key |= feed->key_count > 0;
        if (feed->record_count)
            return STEP_READY;
        enum step step = read_on(feed, deadline);
        if (step != STEP_READY)
            return step;
    }
}

void key_reader_close(struct key_reader *feed)
{
    close_file(feed);
    memory_free(feed->hashes);
}
