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

/* Goes by the time. False if the line cannot be of this format. */
bool prefix_columns_find(const struct format *format, struct slice line,
                         struct prefix_columns *shifts);

/* Adds the names of the columns to `names`. */
void prefix_columns_name(const struct format *format, struct prefix_columns shifts,
                         struct names *names);
