#include "text/read/key_reader.h"

#include "base/hash.h"
#include "base/program.h"

void key_reader_start(struct key_reader *feed, const struct read_options *reading, char **paths)
{
    *feed = (struct key_reader){.hash_seed = hash_mix_seed(reading->seed)};
    struct read_options for_keys = *reading;
    for_keys.purpose = READ_KEYS;
    record_reader_open(&feed->reader, &for_keys, paths);
    array_reserve(&feed->hashes, KEY_BATCH);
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
    uint64_t *hashes = feed->hashes.items;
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
    feed->hashes.count = keys;
}

static void add_key(struct key_reader *feed, struct slice key)
{
    if (key.size)
        array_add(&feed->hashes, hash_bytes(key, feed->hash_seed));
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
        for (size_t i = 0; record->more_role == ROLE_CLIENT && i < record->more.count; i++)
            add_key(feed, record->more.items[i]);
        feed->lines[feed->record_count] = with_line_end(reader->line);
        feed->key_ends[feed->record_count++] = feed->hashes.count;
    }
    return true;
}

static enum step read_on(struct key_reader *feed, int64_t deadline)
{
    struct record_reader *reader = &feed->reader;
    enum step step = reader->files.opened ? record_reader_fill(reader, deadline) : STEP_END;
    if (step == STEP_END)
        step = record_reader_next_file(reader);
    const char *field = reader->files.options.fields[ROLE_CLIENT];
    if (step == STEP_END && feed->had_record && !feed->had_key && field)
        program_warn("no record has a value at '%s'", field);
    return step;
}

enum step key_reader_next(struct key_reader *feed, int64_t deadline)
{
    feed->record_count = feed->hashes.count = 0;
    for (;;) {
        if (feed->reader.whole_lines && !feed->reader.reading.client_prefix)
            take_whole_lines(feed);
        else if (!take_records(feed))
            return STEP_FAILED;
        feed->had_record |= feed->record_count > 0;
        feed->had_key |= feed->hashes.count > 0;
        if (feed->record_count)
            return STEP_READY;
        enum step step = read_on(feed, deadline);
        if (step != STEP_READY)
            return step;
    }
}

void key_reader_close(struct key_reader *feed)
{
    record_reader_close(&feed->reader);
    array_free(&feed->hashes);
}
