/* Logs whose columns are fixed, but may be pushed to the right by words of no fixed number. */
#pragma once

#include "base/containers/names.h"
#include "text/format/formats.h"

struct prefix_columns {
    int prefix;             /* words before the format's own, as from syslog */
    int proxies;            /* addresses listed after the client's, as from X-Forwarded-For */
    int user_words;         /* past the first of a user's name, which Apache does not quote */
    struct slice last_word; /* of the prefix */
};

/* Whether it is like [17/May/... or [2015-05-... */
static inline bool timestamp_is_bracketed(struct slice word)
{
    return word.size > 16 && word.data[0] == '[' && is_digit(word.data[1]) &&
           (word.data[3] == '/' || word.data[5] == '-');
}

/* Goes by the time. False if the line cannot be of this format. */
bool prefix_columns_find(const struct format *format, struct slice line,
                         struct prefix_columns *shifts);

/* Adds the names of the columns to `names`. */
void prefix_columns_name(const struct format *format, struct prefix_columns shifts,
                         struct names *names);
