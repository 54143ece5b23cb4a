/* Requests in bulk, column by column: what readers produce and what windows take. */
#pragma once

#include "base/clock.h"
#include "base/containers/names.h"
#include "base/rows/client.h"

constexpr int BATCH_ROWS = 8192;

/* Set on a row's server when its client is an offset into `labels`, not an IPv4 address. */
constexpr uint32_t BATCH_LABELLED = UINT32_C(0x80000000);

/* Where a stream's times come from. */
enum stream_clock : uint32_t {
    STREAM_UNTIMED,  /* nowhere: the whole input is one window */
    STREAM_ARRIVAL,  /* the moment each row was read, from the program's start */
    STREAM_TRACE,    /* the rows or their rate, from any origin */
    STREAM_CALENDAR, /* the rows, from 1970 in UTC */
    STREAM_CLOCK_COUNT,
};

extern const char *const stream_clock_names[STREAM_CLOCK_COUNT];

/* Requests that were left out, because their window had too many servers. */
struct omission {
    uint64_t requests, servers;
    uint64_t largest; /* no one server lost more requests than this */
};

static inline void omission_add(struct omission *sum, struct omission more)
{
    sum->requests += more.requests;
    sum->servers += more.servers;
    sum->largest += more.largest;
}

/* What only the batches of an export have. All of one batch's rows share a time. */
struct summary {
    uint64_t total;           /* requests in the batch */
    const uint32_t *requests; /* that each row stands for */
    const bool *by_chance;    /* for each row: whether it is there only as part of a sample */
    const uint32_t *cells;    /* or null. With these, the one row stands for a whole sketch. */
    unsigned level;           /* of that sample */
    struct omission omitted;
    bool restored; /* from the state of an earlier run */
};

/* A batch with no rows says that the stream has reached `time`. */
struct batch {
    uint32_t count;
    bool has_times; /* if not, every row has `time` */
    int64_t time;
    const struct names *server_names;
    uint32_t naming;               /* changes when server numbers start again from 0 */
    struct buffer labels;          /* each a 16-bit size and the bytes */
    const struct summary *summary; /* or null */
    uint64_t late; /* rows that were dropped as late before the export, and by how much */
    int64_t lateness;

    uint32_t servers[BATCH_ROWS];
    uint32_t clients[BATCH_ROWS];
    int64_t times[BATCH_ROWS];
};

/* Anything that yields batches. */
struct source {
    enum stream_clock clock;
    bool text_clients;
    bool stored;         /* it comes from files, so it can wait whatever its clock */
    bool live;           /* its rows have times, and those are of the present */
    int64_t lateness;    /* how long its rows were held back to put them in order */
    const char *missing; /* merged inputs that are silent now, as words between commas; or null */
    uint64_t bad;        /* lines so far that could not be read */
    /* Points *batch at the next one, which lasts until the next call. Never STEP_IDLE. */
    enum step (*next)(struct source *source, const struct batch **batch);
    void (*close)(struct source *source);
};

static inline struct slice source_missing(const struct source *source)
{
    return slice_of(source->missing ? source->missing : "");
}

/* An endless stream may bring endless names, so past this a reader numbers them afresh. `kept` is
 * how many it still needed the last time. */
static inline bool names_are_too_many(const struct names *names, size_t kept)
{
    constexpr int MOST_NAMES = 1 << 18;
    constexpr int MOST_BYTES = 16 << 20;
    return names->count > MOST_NAMES + 2 * kept ||
           names->text.size > MOST_BYTES + 2 * kept * NAME_LIMIT;
}

/* Appends a label to `labels` and returns its offset. */
static inline uint32_t labels_add(struct buffer *labels, struct slice label)
{
    uint32_t offset = (uint32_t)labels->size;
    buffer_add(labels, &(uint16_t){(uint16_t)label.size}, sizeof(uint16_t));
    buffer_add_slice(labels, label);
    return offset;
}

static inline struct slice labels_get(const char *labels, uint32_t offset)
{
    uint16_t size;
    memcpy(&size, labels + offset, sizeof size);
    return (struct slice){labels + offset + sizeof size, size};
}

/* The label of a row's client, which is empty for IPv4. */
static inline struct slice batch_label(const struct batch *batch, size_t row)
{
    if (batch->servers[row] & BATCH_LABELLED)
        return labels_get(batch->labels.data, batch->clients[row]);
    return (struct slice){"", 0};
}

static inline uint64_t batch_key(const struct batch *batch, size_t row)
{
    if (batch->servers[row] & BATCH_LABELLED)
        return client_key_of_label(batch_label(batch, row));
    return batch->clients[row];
}

static inline int64_t batch_time(const struct batch *batch, size_t row)
{
    return batch->has_times ? batch->times[row] : batch->time;
}

/* Labels are limited too, so that a batch stays small whatever the clients are called. */
static inline bool batch_has_room(const struct batch *batch)
{
    return batch->count < BATCH_ROWS && batch->labels.size < 1 << 20;
}

/* Appends a row, for which there must be room. `address` counts if `label` is empty. */
static inline void batch_add(struct batch *batch, int64_t time, uint32_t server, uint32_t address,
                             struct slice label)
{
    batch->times[batch->count] = time;
    batch->servers[batch->count] = label.size ? server | BATCH_LABELLED : server;
    batch->clients[batch->count++] = label.size ? labels_add(&batch->labels, label) : address;
}

static inline void batch_clear(struct batch *batch)
{
    batch->count = 0;
    batch->labels.size = 0;
}

/* The clock with this name, or STREAM_CLOCK_COUNT. */
enum stream_clock stream_clock_named(struct slice name);
