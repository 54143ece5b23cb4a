#include "text/read/key_reader.h"

#include "base/hash.h"
#include "base/program.h"
#include "text/read/parallel_read.h"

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
    feed->texts.count = 0;
    array_reserve(&feed->texts, count + 1);
    for (size_t i = 0; feed->reader.reading.keeps_text && i < count; i++) {
        feed->texts.items[feed->texts.count] = line_run_get(&lines, lines.next + i);
        feed->texts.count += feed->texts.items[feed->texts.count].size > 0;
    }
    feed->reader.text.lines.next += count;
    feed->record_count = count;
    feed->hashes.count = keys;
}

void key_reader_join(struct buffer *out, const struct read_options *reading, struct slice group,
                     struct slice key)
{
    if (reading->groups.count)
        labels_add(out, group);
    buffer_add_slice(out, key);
}

/* False if the record is a bad one. */
static bool add_key(struct key_reader *feed)
{
    struct record_reader *reader = &feed->reader;
    struct slice key = record_keys_key(reader);
    if (key.size && reader->reading.keeps_text) {
        struct slice group;
        double weight;
        if (!record_keys_group(reader, &group) || !record_keys_weight(reader, &weight))
            return false;
        size_t start = feed->copies.size;
        key_reader_join(&feed->copies, &reader->reading, group, key);
        key = slice_after(buffer_slice(&feed->copies), start);
        array_add(&feed->texts, key);
        if (reader->reading.weight)
            array_add(&feed->weights, weight);
    }
    if (key.size)
        array_add(&feed->hashes, hash_bytes(key, feed->hash_seed));
    return true;
}

static bool add_keys(struct key_reader *feed)
{
    struct record_reader *reader = &feed->reader;
    struct record *record = &reader->splitter.record;
    size_t before = feed->hashes.count;
    bool is_good = add_key(feed);
    for (size_t i = 0; is_good && i < record->more.count; i++) {
        record->fields[record->more_role] = record->more.items[i];
        is_good = add_key(feed);
    }
    if (!is_good)
        return record_reader_reject(reader);
    return feed->hashes.count > before || reader->is_bad || record_keys_note_lack(reader);
}

/* The copies may have moved as they grew. */
static void settle_texts(struct key_reader *feed)
{
    const char *next = feed->copies.data;
    ARRAY_EACH (text, &feed->texts) {
        text->data = next;
        next += text->size;
    }
}

static bool take_records(struct key_reader *feed)
{
    struct record_reader *reader = &feed->reader;
    feed->texts.count = feed->weights.count = feed->copies.size = 0;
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
        if (!add_keys(feed))
            return false;
        feed->lines[feed->record_count] = with_line_end(reader->line);
        feed->key_ends[feed->record_count++] = feed->hashes.count;
    }
    return true;
}

static enum step read_on(struct key_reader *feed, int64_t deadline)
{
    struct record_reader *reader = &feed->reader;
    enum step step = reader->files.opened ? record_reader_fill(reader, deadline) : STEP_END;
    return step == STEP_END ? record_reader_next_file(reader) : step;
}

enum step key_reader_next(struct key_reader *feed, int64_t deadline)
{
    feed->record_count = feed->hashes.count = feed->copies.size = 0;
    for (;;) {
        if (feed->reader.whole_lines && !feed->reader.reading.client_prefix)
            take_whole_lines(feed);
        else if (!take_records(feed))
            return STEP_FAILED;
        if (feed->copies.size)
            settle_texts(feed);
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
    array_free(&feed->weights);
    array_free(&feed->texts);
    buffer_free(&feed->copies);
}

struct half {
    struct key_reader feed;
    void (*take)(void *job, const struct key_reader *feed);
    void *job;
};

static enum step take_batch(void *context)
{
    struct half *half = context;
    enum step step = key_reader_next(&half->feed, NEVER);
    if (step == STEP_READY)
        half->take(half->job, &half->feed);
    return step;
}

bool key_reader_take_all(const struct read_options *reading, char **paths,
                         void (*take)(void *job, const struct key_reader *feed),
                         void *const jobs[2], bool *took_both)
{
    static struct half first, later;
    first = (struct half){.take = take, jobs[0]};
    later = (struct half){.take = take, jobs[1]};
    key_reader_start(&first.feed, reading, paths);
    later.feed.hash_seed = first.feed.hash_seed;
    array_reserve(&later.feed.hashes, KEY_BATCH);
    enum step step = take_batch(&first);
    enum parallel_outcome outcome =
        step != STEP_READY
            ? PARALLEL_FIRST_ONLY
            : parallel_read((struct read_half){&first.feed.reader, &first},
                            (struct read_half){&later.feed.reader, &later}, take_batch);
    *took_both = outcome == PARALLEL_BOTH;
    key_reader_close(&later.feed);
    while (outcome != PARALLEL_FAILED && step == STEP_READY)
        step = take_batch(&first);
    return step == STEP_END;
}
