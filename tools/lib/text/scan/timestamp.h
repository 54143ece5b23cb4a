/* Times out of text, as microseconds. Neither the locale nor the time zone plays any part. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

/* A number this large is too far off to be seconds: it is milliseconds, and so on by thousands. */
constexpr int64_t TIMESTAMP_SECONDS_LIMIT = 100000000000;

#define TIMESTAMP_SECONDS     "seconds"
#define TIMESTAMP_SPREADSHEET "spreadsheet"

/* Zeroed, it reads the usual spellings. */
struct timestamp_reader {
    const char *format; /* for strptime, with %f for a fraction, or one of the two above */

    /* Logs repeat each minute many times, so the last one is kept. */
    char minute_text[24];
    size_t minute_size;
    int64_t minute;

    /* The last date that had seconds, and how it was laid out. One that differs from it only in the
     * digits of its seconds needs no parsing. */
    struct date_pattern {
        char text[40];
        unsigned char varies[40]; /* 255 at those digits, and past the end */
        size_t size, seconds_at, decimals;
        int64_t base; /* the time at 0 seconds */
    } pattern;
};

/* Reads a number of seconds, milli-, micro- or nanoseconds; ISO 8601, also with a space or with
 * slashes; the common log format; or as syslog does. No zone means UTC, and no year the last twelve
 * months. */
bool timestamp_parse(struct timestamp_reader *reader, struct slice text, int64_t *time);

/* Whether the time, or else the way it was written, shows that it counts from 1970. */
bool timestamp_is_calendar(struct slice text, int64_t time);

bool timestamp_is_date(struct slice text);

/* Whether it is like [17/May/... or [2015-05-... */
static inline bool timestamp_is_bracketed(struct slice word)
{
    return word.size > 16 && word.data[0] == '[' && is_digit(word.data[1]) &&
           (word.data[3] == '/' || word.data[5] == '-');
}
