/* Logs whose columns are fixed, but may be pushed to the right by words of no fixed number. */
#pragma once

#include "base/containers/names.h"
#include "text/format/formats.h"

struct shifts {
    int prefix;             /* words before the format's own, as from syslog */
    int proxies;            /* addresses listed after the client's, as from X-Forwarded-For */
    int user_words;         /* past the first of a user's name, which Apache does not quote */
    struct slice last_word; /* of the prefix */
};

/* Whether it is like [17/May/... or [2015-05-... */
static inline bool shifts_is_time(struct slice word)
{
    return word.size > 16 && word.data[0] == '[' && is_digit(word.data[1]) &&
           (word.data[3] == '/' || word.data[5] == '-');
}

/* Goes by the time. False if the line cannot be of this format. */
bool shifts_find(const struct format *format, struct slice line, struct shifts *shifts);

/* Adds the names of the columns to `names`. */
void shifts_name_columns(const struct format *format, struct shifts shifts, struct names *names);
