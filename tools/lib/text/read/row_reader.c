#include "text/read/row_reader.h"

#include "base/clock.h"
#include "base/program.h"

#include <inttypes.h>

static struct slice base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return text_input_plain_name(slice_of(slash ? slash + 1 : path));
}

/* Without its directory, unless that is all that tells it from another file. */
static struct slice name_as_server(const struct row_reader *feed, const char *path)
{
    for (char **other = feed->reader.files.paths; *other; other++)
        if (strcmp(*other, path) != 0 && slice_equals(base_name(*other), base_name(path)))
            return text_input_plain_name(slice_of(path));
    return base_name(path);
}

static void forget_cache(struct row_reader *feed)
{
    server_cache_destroy(feed->cache);
    feed->cache = memory_zeroed(1, sizeof *feed->cache);
    feed->file_server = NAMES_ABSENT;
}

bool row_reader_start(struct row_reader *feed, const struct read_options *reading,
                      const struct input *first, char **paths)
{
    record_reader_open(&feed->reader, reading, paths);
    feed->reader.files.options.several_files = paths[0] && paths[1];
    feed->reader.files.given = first;
    feed->hash_seed = hash_mix_seed(reading->seed);

    feed->batch.server_names = &feed->servers;
    forget_cache(feed);
    enum step step = record_reader_next_file(&feed->reader);
    feed->timed = layout_has(&feed->reader.detected.layout, ROLE_TIME);
    if (step == STEP_END)
        return error_set("%s: there are no rows", feed->reader.text.input.name);
    return step == STEP_READY;
}

void row_reader_start_like(struct row_reader *feed, const struct row_reader *model)
{
    feed->timed = model->timed;
    feed->hash_seed = model->hash_seed;
    feed->batch.server_names = &feed->servers;
    forget_cache(feed);
}

/* What became of one row. */
enum outcome { ROW_ADDED, ROW_BAD };

/* One stray byte must not end a live run, but in a file it means that every such name is wrong. */
static enum outcome refuse_encoding(struct row_reader *feed)
{
    struct record_reader *reader = &feed->reader;
    error_record("it is not UTF-8 text: if it is Latin-1 or Windows-1252, pass the input through "
                 "iconv -f CP1252 -t UTF-8");
    reader->reading.strict |= reader->text.stored;
    return ROW_BAD;
}

static enum outcome find_server(struct row_reader *feed, uint32_t *number)
{
    struct record_reader *reader = &feed->reader;
    struct slice raw = reader->splitter.record.fields[ROLE_SERVER];
    if (!layout_has(&reader->detected.layout, ROLE_SERVER)) {
        if (feed->file_server == NAMES_ABSENT)
            feed->file_server =
                names_add(&feed->servers, name_as_server(feed, reader->text.input.name));
        *number = feed->file_server;
        return ROW_ADDED;
    }
    raw = slice_after(raw, reader->detected.layout.separator && raw.size && raw.data[0] == ' ');
    if (server_cache_find(feed->cache, raw, number))
        return ROW_ADDED;
    struct slice name;
    if (!field_values_server(&reader->values, &name))
        return ROW_BAD;
    *number = name.size ? names_find(&feed->servers, name) : NAMES_ABSENT;
    if (!name.size)
        return ROW_ADDED;
    if (*number == NAMES_ABSENT && !utf8_is_valid(name.data, name.size))
        return refuse_encoding(feed);
    if (*number == NAMES_ABSENT)
        *number = names_add(&feed->servers, name);
    server_cache_put(feed->cache, raw, *number);
    return ROW_ADDED;
}

static enum outcome add_key_row(struct row_reader *feed)
{
    struct record_reader *reader = &feed->reader;
    int64_t time = 0;
    uint32_t group;
    if ((feed->timed && !field_values_time(&reader->values, &time)) ||
        find_server(feed, &group) != ROW_ADDED)
        return ROW_BAD;
    struct slice key = record_reader_key(reader);
    char label[1 + sizeof(uint64_t)] = {CLIENT_TEXT};
    memcpy(label + 1, &(uint64_t){hash_bytes(key, feed->hash_seed)}, sizeof(uint64_t));
    if (key.size)
        batch_add(&feed->batch, time, group, 0, (struct slice){label, sizeof label});
    return ROW_ADDED;
}

static enum outcome add_row(struct row_reader *feed)
{
    struct record_reader *reader = &feed->reader;
    if (reader->reading.purpose == READ_KEYS)
        return add_key_row(feed);
    if (layout_is_other_kind(&reader->detected.layout, reader->splitter.record.fields[FIELD_KIND]))
        return ROW_ADDED;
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
    if (add_row(feed) == ROW_ADDED)
        return true;
    if (!feed->more_count && record_reader_reconsider(reader) && add_row(feed) == ROW_ADDED)
        return true;
    return record_reader_reject(reader);
}

/* False if the kernel cannot read lines of this layout. */
static bool describe_rows(struct row_reader *feed, struct row_shape *shape)
{
    struct record_reader *reader = &feed->reader;
    const struct layout *layout = &reader->detected.layout;
    if ((!layout->separator && !reader->splitter.found.count) || reader->trailer_lines ||
        reader->reading.purpose == READ_KEYS ||
        (reader->reading.text_clients && !layout_has(layout, ROLE_SERVER)))
        return false;
    const int *columns = layout->columns;
    bool two_fields = layout_has(layout, FIELD_TIME_OF_DAY);
    *shape = (struct row_shape){
        .separator = layout->separator,
        .time = columns[ROLE_TIME],
        .server = columns[ROLE_SERVER],
        .client = columns[ROLE_CLIENT],
        .time_end = columns[two_fields ? FIELD_TIME_OF_DAY : ROLE_TIME],
        .column_count = layout->column_count,
        .client_has_port = layout_has_client_port(layout),
        .integer_clients = !layout->own_client,
        .anchor = layout->separator ? columns[FIELD_KIND] : NO_COLUMN,
        .text_clients = reader->reading.text_clients,
        .only_server = feed->file_server,
        .cache = feed->cache,
        .found = reader->splitter.found.items,
        .times = &reader->values.times,
    };
    shape->plain = shape->time <= 0 && shape->server == shape->time + 1 && !two_fields &&
                   shape->client == shape->server + 1 && !reader->reading.time_format &&
                   layout->column_count == (size_t)shape->client + 1;
    for (int field = 0; field < FIELD_COUNT; field++)
        if (columns[field] >= ROW_SHAPE_COLUMNS)
            return false;
    return (layout->separator != SEPARATOR_BLANKS || layout->column_count < ROW_SHAPE_COLUMNS) &&
           (shape->server >= 0 || shape->only_server != NAMES_ABSENT) &&
           (!two_fields || shape->time_end == shape->time + 1);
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
        struct row_shape shape;
        if ((misses < RETRY || misses % RETRY == 0) && describe_rows(feed, &shape)) {
            uint32_t before = batch->count;
            reader->text.kernel->usual_rows(&reader->text.lines, &shape, batch);
            misses = batch->count > before ? 0 : misses;
            if (batch->count == BATCH_ROWS)
                break;
        }
        misses++;
        enum reader_step step =
            feed->more_done < feed->more_count ? READER_RECORD : record_reader_next(reader);
        if (step != READER_RECORD)
            return step;
        if (!add_record(feed))
            return READER_FAILED;
    }
    return READER_RECORD;
}

static enum step finish(struct row_reader *feed)
{

    if (feed->serverless_rows)
        program_warn("left out %" PRIu64 " request%s that reached no server", feed->serverless_rows,
                     feed->serverless_rows == 1 ? "" : "s");
    if (feed->good_rows)
        return STEP_END;
    error_record("%s: there is no good row", feed->reader.text.input.name);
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
    if (step == STEP_READY && (layout_has(&reader->detected.layout, ROLE_TIME) != feed->timed ||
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
    struct batch *batch = &feed->batch;
    batch_clear(batch);
    batch->has_times = feed->timed;
    for (;;) {
        enum reader_step gathered = feed->mark_pending ? READER_MARK : gather(feed);
        if (gathered == READER_FAILED)
            return STEP_FAILED;
        feed->good_rows += batch->count;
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
    server_cache_destroy(feed->cache);
    buffer_free(&feed->batch.labels);
}
