/* The inner loops over text, compiled for each instruction set. All of them may load READ_SLACK
 * bytes on either side of their text. */
#pragma once

#include "base/rows/batch.h"
#include "text/scan/json_shape.h"
#include "text/scan/server_cache.h"
#include "text/scan/timestamp.h"

enum role { ROLE_TIME, ROLE_SERVER, ROLE_CLIENT, ROLE_COUNT };

/* Whole lines in memory. Line i runs from ends[i - 1] + 1 to its newline at ends[i], and ends[-1]
 * exists. */
struct line_run {
    const char *text;
    const uint32_t *ends;
    size_t next, count;
};

/* Without its newline, or a carriage return before that. */
ALWAYS_INLINE struct slice line_run_get(const struct line_run *run, size_t line)
{
    uint32_t start = run->ends[(ptrdiff_t)line - 1] + 1;
    const char *end = run->text + run->ends[line]; /* NOLINT(*NullPointerArithm): it has lines */
    return slice_between(run->text + start, end - (end[-1] == '\r' && end > run->text + start));
}

/* Gives a line from line_run_get its carriage return back, if it had one. */
ALWAYS_INLINE struct slice line_with_return(struct slice line)
{
    return (struct slice){line.data, line.size + (line.data[line.size] == '\r')};
}

/* As a separator: any run of spaces and tabs, outside quotes and brackets. */
constexpr int SEPARATOR_BLANKS = ' ';

/* A split may write this many ends past those wanted. */
constexpr int SPLIT_SLACK = 65;

/* The most columns that usual_rows looks at. */
constexpr int ROW_SHAPE_COLUMNS = 64;

/* Where usual_rows finds its fields. Columns count from 0, and are -1 for none. */
struct row_shape {
    char separator;
    int time, server, client;
    int time_end;        /* the last column of the time, which may span two */
    int anchor;          /* of a time in brackets, which shows that no column has moved */
    size_t column_count; /* that a line may not exceed, or 0 */
    bool plain;          /* lines are [seconds,]server,client and nothing else */
    bool client_has_port, integer_clients, text_clients;
    uint32_t only_server;            /* if there is no column for it */
    const struct json_values *found; /* for JSON: for each line, by role */
    const struct server_cache *cache;
    struct timestamp_reader *times;
};

struct scan_kernel {
    /* Writes the offsets of the newlines from `from` to `size`, and up to 64 more words. Returns
     * how many there are. */
    size_t (*line_ends)(const char *text, size_t from, size_t size, uint32_t *ends);

    /* Writes where each of the first `wanted` fields ends, and returns the number of fields: all of
     * them, or with blanks at least those wanted. Returns 0 for a line whose quoting needs care. */
    size_t (*split)(struct slice line, char separator, size_t wanted, uint32_t *ends);

    /* IPv4, dotted or perhaps as an unsigned integer. False means only that it is not that simple.
     */
    bool (*ipv4)(struct slice text, bool integers, uint32_t *address);

    /* Up to 10 digits of seconds and 6 decimals. False means only that it is not that simple. */
    bool (*seconds)(struct slice text, int64_t *time);

    /* Moves lines into the batch for as long as there is room and they are usual: a plain client, a
     * server met before, and nothing that needs care. The reader deals with the others. */
    void (*usual_rows)(struct line_run *run, const struct row_shape *shape, struct batch *batch);

    /* Fills found[i] for each unread line i. Returns how many had the shape, and gives up early if
     * few do. */
    size_t (*json_by_shape)(const struct line_run *run, const struct json_shape *shape,
                            struct json_values *found);
};

KERNEL_DECLARE(scan_kernel);
