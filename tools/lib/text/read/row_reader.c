#include "text/read/row_reader.h"

#include "base/clock.h"
#include "base/program.h"
#include "text/read/record_keys.h"

#include <inttypes.h>

static void forget_cache(struct row_reader *feed)
{
    server_cache_destroy(feed->usual.cache);
    feed->usual = (struct usual_rows){memory_zeroed(1, sizeof *feed->usual.cache), NAMES_ABSENT};
}

bool row_reader_start(struct row_reader *feed, const struct read_options *reading,
                      const struct input *first, char **paths)
{
    record_reader_open(&feed->reader, reading, paths);
    feed->reader.files.options.several_files = (paths[0] && paths[1]) || reading->part_of > 1;
    feed->reader.files.options.counts_once |= reading->purpose == READ_REQUESTS;
    feed->reader.files.given = first;
    feed->hash_seed = hash_mix_seed(reading->seed);

    feed->batch.server_names = &feed->servers;
    forget_cache(feed);
    enum step step = record_reader_next_file(&feed->reader);
    feed->timed = record_reader_is_timed(&feed->reader);
    if (step == STEP_END && !reading->part_of)
        return error_set("%s: there are no rows", feed->reader.text.input.name);
    return step != STEP_FAILED;
}

void row_reader_start_like(struct row_reader *feed, const struct row_reader *model)
{
    feed->timed = model->timed;
    feed->hash_seed = model->hash_seed;
    feed->batch.server_names = &feed->servers;
    forget_cache(feed);
}

/* What became of one row. */
enum outcome { ROW_ADDED, ROW_BAD, ROW_FATAL };

/* One stray byte must not end a live run, but in a file it means that every such name is wrong. */
static enum outcome refuse_encoding(struct row_reader *feed)
{
    struct record_reader *reader = &feed->reader;
    error_record("it is not UTF-8 text: if it is Latin-1 or Windows-1252, pass the input through "
                 "iconv -f CP1252 -t UTF-8");
    reader->reading.strict |= reader->text.stored;
    return ROW_BAD;
}

static enum outcome refuse_file_name(struct record_reader *reader)
{
    error_record("its server is the file's name, which is not UTF-8: rename the file");
    reader->reading.strict = true;
    return ROW_BAD;
}

static enum outcome find_server(struct row_reader *feed, uint32_t *number)
{
    struct record_reader *reader = &feed->reader;
    struct slice raw = reader->splitter.record.fields[ROLE_SERVER];
    bool is_unnamed = field_values_lack_server(&reader->values);
    raw = is_unnamed ? raw
                     : slice_after(raw, reader->detected.layout.separator && raw.size &&
                                            raw.data[0] == ' ');
    if (!is_unnamed && server_cache_find(feed->usual.cache, raw, number))
        return ROW_ADDED;
    struct slice name;
    if (!record_reader_server(reader, &name))
        return ROW_BAD;
    *number = name.size ? names_find(&feed->servers, name) : NAMES_ABSENT;
    if (!name.size)
        return ROW_ADDED;
    if (*number == NAMES_ABSENT && !utf8_is_valid(name.data, name.size))
        return is_unnamed ? refuse_file_name(reader) : refuse_encoding(feed);
    if (*number == NAMES_ABSENT)
        *number = names_add(&feed->servers, name);
    if (!is_unnamed)
        server_cache_put(feed->usual.cache, raw, *number);
    else if (name.data != reader->splitter.record.container.data)
        feed->usual.file_server = *number;
    return ROW_ADDED;
}

static enum outcome add_key_row(struct row_reader *feed)
{
    struct record_reader *reader = &feed->reader;
    int64_t time = 0;
    struct slice group;
    double weight;
    if ((feed->timed && !field_values_time(&reader->values, &time)) ||
        !record_keys_group(reader, &group) || !record_keys_weight(reader, &weight))
        return ROW_BAD;
    struct slice key = record_keys_key(reader);
    if (!key.size)
        return reader->is_bad || record_keys_note_lack(reader) ? ROW_ADDED : ROW_FATAL;
    uint32_t number = reader->reading.groups.count || !feed->servers.count
                          ? names_find(&feed->servers, group)
                          : 0;
    if (number == NAMES_ABSENT && !utf8_is_valid(group.data, group.size))
        return refuse_encoding(feed);
    number = number == NAMES_ABSENT ? names_add(&feed->servers, group) : number;
    struct buffer *label = &reader->values.label;
    label->size = 0;
    buffer_add_byte(label, CLIENT_TEXT);
    buffer_add(label, &(uint64_t){hash_bytes(key, feed->hash_seed)}, sizeof(uint64_t));
    if (reader->reading.keeps_text) {
        buffer_add(label, &weight, sizeof weight);
        buffer_add(label, key.data, key.size < KEY_TEXT_LIMIT ? key.size : KEY_TEXT_LIMIT);
    }
    batch_add(&feed->batch, time, number, 0, buffer_slice(label));
    return ROW_ADDED;
}

static enum outcome add_row(struct row_reader *feed)
{
    struct record_reader *reader = &feed->reader;
    if (reader->reading.purpose == READ_KEYS)
        return add_key_row(feed);
    int64_t time = 0;
    uint32_t server;
    uint32_t address;
    struct slice label;
    if (!field_values_client(&reader->values, &address, &label))
        return ROW_BAD;
    if (label.size && label.data[0] == CLIENT_TEXT && !utf8_is_valid(label.data, label.size))
        return refuse_encoding(feed);
    if (feed->timed && !field_values_time(&reader->values, &time))
        return ROW_BAD;
    enum outcome outcome = find_server(feed, &server);
    if (outcome == ROW_ADDED && server == NAMES_ABSENT)
        feed->serverless_rows++;
    else if (outcome == ROW_ADDED)
        batch_add(&feed->batch, time, server, address, label);
    return outcome;
}

/* Adds the present record's row, or if that is done the row of its next further value. */
static bool add_record(struct row_reader *feed)
{
    struct record_reader *reader = &feed->reader;
    struct record *record = &reader->splitter.record;
    if (feed->more_done < feed->more_count)
        record->fields[record->more_role] = record->more.items[feed->more_done++];
    else
        feed->more_done = 0, feed->more_count = record->more.count;
    enum outcome outcome = add_row(feed);
    return outcome == ROW_ADDED || (outcome == ROW_BAD && record_reader_reject(reader));
}

/* Fills the batch from the lines in memory. */
static enum reader_step gather(struct row_reader *feed)
{
    constexpr int RETRY = 16;
    struct record_reader *reader = &feed->reader;
    struct batch *batch = &feed->batch;
    unsigned misses = 0;
    while (batch_has_room(batch)) {
        /* Where the kernel keeps failing, it is tried only now and then. */
        bool is_turn = misses < RETRY || misses % RETRY == 0;
        size_t next = reader->text.lines.next;
        if (is_turn)
            usual_rows_take(&feed->usual, reader, batch);
        if (batch->count == BATCH_ROWS)
            break;
        misses = reader->text.lines.next > next ? 1 : misses + 1;
        enum reader_step step =
            feed->more_done < feed->more_count ? READER_RECORD : record_reader_next(reader);
        if (step != READER_RECORD)
            return step;
        uint32_t before = batch->count;
        if (!add_record(feed))
            return READER_FAILED;
        if (is_turn && batch->count > before)
            usual_rows_learn(&feed->usual, reader);
    }
    return READER_RECORD;
}

static void note_lone_server(struct row_reader *feed)
{
    const struct record_reader *reader = &feed->reader;
    if (feed->said_one_server || feed->servers.count != 1 || reader->reading.purpose == READ_KEYS ||
        reader->reading.needs_end || reader->recording.present || reader->files.is_copy ||
        reader->reading.part_of || reader->files.paths[reader->files.opened])
        return;
    feed->said_one_server = true;
    program_warn("every request is to one server, '%.*s', so there can be no pairs: name the field "
                 "that tells servers apart with --server, or give several logs",
                 SLICE_SHOWN(names_get(&feed->servers, 0)));
}

static enum step finish(struct row_reader *feed)
{
    note_lone_server(feed);
    if (feed->serverless_rows)
        program_warn("left out %" PRIu64 " request%s that reached no server", feed->serverless_rows,
                     feed->serverless_rows == 1 ? "" : "s");
    if (feed->good_rows || feed->reader.reading.part_of)
        return STEP_END;
    error_record("%s: %s", feed->reader.text.input.name,
                 feed->reader.files.unchosen ? "no row meets --where, --since and --until"
                                             : "there is no good row");
    return STEP_FAILED;
}

static enum step read_on(struct row_reader *feed, int64_t deadline)
{
    enum step step = record_reader_fill(&feed->reader, deadline);
    if (step != STEP_END)
        return step;
    bool text_clients = feed->reader.reading.text_clients;
    forget_cache(feed);
    step = record_reader_next_file(&feed->reader);
    const struct record_reader *reader = &feed->reader;
    if (step == STEP_READY && (record_reader_is_timed(reader) != feed->timed ||
                               reader->reading.text_clients != text_clients)) {
        error_record(
            "%s: it cannot be merged with the files before it: only one of them has times, "
            "or has clients that are text",
            reader->text.input.name);
        return STEP_FAILED;
    }
    return step == STEP_END ? finish(feed) : step;
}

enum step row_reader_next(struct row_reader *feed, int64_t deadline)
{
    constexpr uint64_t TELLING_ROWS = 1000; /* of a stream, which may never end */
    const struct read_options *reading = &feed->reader.reading;
    struct batch *batch = &feed->batch;
    batch_clear(batch);
    batch->has_times = feed->timed;
    for (;;) {
        enum reader_step gathered = feed->mark_pending ? READER_MARK : gather(feed);
        if (gathered == READER_FAILED)
            return STEP_FAILED;
        if (reading->client_prefix && reading->purpose == READ_REQUESTS && !reading->text_clients)
            selection_widen_all(&feed->reader.files.selection, batch);
        feed->good_rows += batch->count;
        if (feed->good_rows >= TELLING_ROWS && !feed->reader.files.stored &&
            !feed->reader.text.has_sections)
            note_lone_server(feed);
        feed->mark_pending = gathered == READER_MARK && batch->count;
        batch->time = feed->reader.recording.time;
        if (batch->count || gathered == READER_MARK)
            return STEP_READY;
        enum step step = read_on(feed, deadline);
        if (step != STEP_READY)
            return step;
        /* Bad lines may keep coming, and time must go on meanwhile. */
        if (deadline != NEVER && clock_steady() >= deadline)
            return STEP_IDLE;
    }
}

struct names row_reader_rename(struct row_reader *feed)
{
    struct names old = feed->servers;
    feed->servers = (struct names){};
    feed->batch.naming++;
    forget_cache(feed);
    return old;
}

void row_reader_close(struct row_reader *feed)
{
    record_reader_close(&feed->reader);
    names_free(&feed->servers);
    server_cache_destroy(feed->usual.cache);
    buffer_free(&feed->batch.labels);
}
