#include "wire/records.h"

#include "base/clock.h"
#include "base/rows/batch_bytes.h"
#include "base/rows/label_list.h"
#include "wire/frames.h"

static const char magic[8] = {'\x89', 'C', 'M', 'S', 'R', 'E', 'C', '1'};

enum block_type : uint32_t {
    BLOCK_START = 1,
    BLOCK_SERVERS,
    BLOCK_FORGET,
    BLOCK_ROWS,
    BLOCK_END,
    BLOCK_BAD
};
enum start_flag : uint32_t { FLAG_TEXT_CLIENTS = 1, FLAG_STORED = 2, FLAG_LIVE = 4 };
constexpr int BLOCK_LIMIT = 64 << 20;
constexpr int SERVERS_PER_BLOCK = 1024;

struct block_head {
    enum block_type type;
    uint32_t size;
};

struct start_block {
    enum stream_clock clock;
    uint32_t flags;
    int64_t lateness;
};

static_assert(sizeof(struct block_head) == 8 && sizeof(struct start_block) == 16);

static size_t open_block(struct buffer *out, enum block_type type)
{
    buffer_add(out, &(struct block_head){type, 0}, sizeof(struct block_head));
    return out->size;
}

static void close_block(struct buffer *out, size_t start)
{
    uint32_t size = (uint32_t)(out->size - start);
    memcpy(out->data + start - sizeof size, &size, sizeof size);
}

void records_write_start(struct buffer *out, const struct source *source)
{
    uint32_t flags = (source->text_clients ? FLAG_TEXT_CLIENTS : 0) |
                     (source->stored ? FLAG_STORED : 0) | (source->live ? FLAG_LIVE : 0);
    buffer_add(out, magic, sizeof magic);
    size_t block = open_block(out, BLOCK_START);
    buffer_add(out, &(struct start_block){source->clock, flags, source->lateness},
               sizeof(struct start_block));
    close_block(out, block);
}

void records_write_batch(struct buffer *out, struct records_writer *writer,
                         const struct batch *batch)
{
    if (batch->naming != writer->naming) {
        open_block(out, BLOCK_FORGET);
        *writer = (struct records_writer){.naming = batch->naming};
    }
    const struct names *names = batch->server_names;
    while (writer->names_sent < names->count) {
        size_t block = open_block(out, BLOCK_SERVERS);
        for (int i = 0; i < SERVERS_PER_BLOCK && writer->names_sent < names->count; i++)
            labels_add(out, names_get(names, writer->names_sent++));
        close_block(out, block);
    }
    size_t block = open_block(out, BLOCK_ROWS);
    batch_pack(batch, out);
    close_block(out, block);
}

void records_write_bad(struct buffer *out, uint64_t count)
{
    size_t block = open_block(out, BLOCK_BAD);
    buffer_add(out, &count, sizeof count);
    close_block(out, block);
}

void records_write_end(struct buffer *out)
{
    open_block(out, BLOCK_END);
}

struct records_reader {
    struct source source;
    struct input input;
    struct names servers;
    struct batch batch;
};

static bool damaged(const struct records_reader *reader, const char *what)
{
    return error_set("%s: the records are damaged: %s", reader->input.name, what);
}

static bool require(struct records_reader *reader, size_t size)
{
    enum step step = input_require(&reader->input, size);
    if (step == STEP_END)
        return error_set_echo(
            "%s: the records stop before their end: the stage that wrote them failed "
            "or was killed",
            reader->input.name);
    return step == STEP_READY;
}

static bool read_block(struct records_reader *reader, enum block_type *type, struct slice *body)
{
    struct block_head head;
    if (!require(reader, sizeof head))
        return false;
    memcpy(&head, input_unread(&reader->input).data, sizeof head);
    if (head.size > BLOCK_LIMIT)
        return damaged(reader, "a block is over 64 MiB");
    if (!require(reader, sizeof head + head.size))
        return false;
    *type = head.type;
    *body = (struct slice){input_unread(&reader->input).data + sizeof head, head.size};
    input_consume(&reader->input, sizeof head + head.size);
    return true;
}

static bool read_servers(struct records_reader *reader, struct slice body)
{
    while (body.size) {
        struct slice name;
        if (!label_list_take(&body, &name))
            return damaged(reader, "a server's name overruns its block");

        uint32_t number = reader->servers.count;
        if (!name.size || name.size > NAME_LIMIT || names_add(&reader->servers, name) != number)
            return damaged(reader, "a server's name is empty, too long or repeated");
    }
    return true;
}

static bool times_are_sound(const struct batch *batch)
{
    uint64_t wild = batch->time < -TIME_LIMIT || batch->time > TIME_LIMIT;
    for (size_t row = 0; batch->has_times && row < batch->count; row++)
        wild |= (uint64_t)batch->times[row] + TIME_LIMIT > 2 * TIME_LIMIT;
    return !wild;
}

static bool has_label_at(struct slice labels, size_t offset)
{
    struct slice label;
    labels = slice_after(labels, offset < labels.size ? offset : labels.size);
    return label_list_take(&labels, &label) && client_label_is_valid(label);
}

static bool rows_are_sound(const struct batch *batch)
{
    uint32_t known = batch->server_names->count;
    uint32_t unusual = 0;
    for (size_t row = 0; row < batch->count; row++)
        unusual |= batch->servers[row] >= known;
    for (size_t row = 0; unusual && row < batch->count; row++) {
        if ((batch->servers[row] & ~BATCH_LABELLED) >= known)
            return false;
        if (batch->servers[row] & BATCH_LABELLED &&
            !has_label_at(buffer_slice(&batch->labels), batch->clients[row]))
            return false;
    }
    return true;
}

static bool read_rows(struct records_reader *reader, struct slice body)
{
    struct batch *batch = &reader->batch;
    if (!batch_unpack(batch, body))
        return damaged(reader, "rows overrun their block");
    if (!times_are_sound(batch))
        return damaged(reader, "a time is out of range");
    return rows_are_sound(batch) || damaged(reader, "a row has an unknown server or client");
}

static enum step next_batch(struct source *source, const struct batch **batch)
{
    struct records_reader *reader = (struct records_reader *)source;
    enum block_type type;
    struct slice body;
    *batch = &reader->batch;
    while (read_block(reader, &type, &body)) {
        if (type == BLOCK_ROWS)
            return read_rows(reader, body) ? STEP_READY : STEP_FAILED;
        if (type == BLOCK_END) {
            if (input_require(&reader->input, 1) == STEP_END)
                return STEP_END;
            damaged(reader, "more follows their end; to join traces, give cms-parse their text");
            break;
        }
        if (type == BLOCK_BAD && body.size == sizeof source->bad) {
            memcpy(&source->bad, body.data, body.size);
        } else if (type == BLOCK_FORGET) {
            names_free(&reader->servers);
            reader->batch.naming++;
        } else if (type == BLOCK_SERVERS ? !read_servers(reader, body)
                                         : !damaged(reader, "a block is of an unknown type")) {
            break;
        }
    }
    return STEP_FAILED;
}

static void close_reader(struct source *source)
{
    struct records_reader *reader = (struct records_reader *)source;
    input_close(&reader->input);
    names_free(&reader->servers);
    buffer_free(&reader->batch.labels);
    memory_free(reader);
}

static bool read_start(struct records_reader *reader)
{
    if (!require(reader, sizeof magic) ||
        frames_take_magic(&reader->input, magic, "a stream of records") != STEP_READY)
        return false;

    enum block_type type;
    struct slice body;
    struct start_block start = {.clock = STREAM_CLOCK_COUNT};
    if (!read_block(reader, &type, &body))
        return false;
    if (body.size == sizeof start)
        memcpy(&start, body.data, sizeof start);
    if (type != BLOCK_START || start.clock >= STREAM_CLOCK_COUNT || start.lateness < 0 ||
        start.lateness > TIME_LIMIT)
        return damaged(reader, "the first block is not a start");
    reader->source.clock = start.clock;
    reader->source.text_clients = start.flags & FLAG_TEXT_CLIENTS;
    reader->source.stored = start.flags & FLAG_STORED || reader->input.is_file;
    reader->source.live = start.flags & FLAG_LIVE && !reader->source.stored;
    reader->source.lateness = start.lateness;
    return true;
}

struct source *records_open(struct input *input)
{
    struct records_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->source = (struct source){.next = next_batch, .close = close_reader};
    reader->input = *input;
    reader->batch.server_names = &reader->servers;
    if (read_start(reader))
        return &reader->source;
    close_reader(&reader->source);
    return nullptr;
}
