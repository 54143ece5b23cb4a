/* Turns a log format, as nginx or Apache is configured with, into a regular expression. Its groups
 * have the names of nginx's variables. */
#pragma once

#include "base/containers/buffer.h"

struct log_format {
    struct buffer expression;
    struct buffer time_format; /* if the format spells its time out; it ends in NUL */
};

/* `text` ends in NUL, and may be the whole directive. Fills a zeroed `result`, which is to be freed
 * either way. */
[[nodiscard]] bool log_format_translate(struct slice text, struct log_format *result);

/* The same for a row of our own table, in which what is between braces may be missing. */
void log_format_translate_own(const char *text, struct log_format *result);

/* The other name of a field that the manual and nginx call differently, or null. */
const char *log_format_other_name(struct slice name);

void log_format_free(struct log_format *result);
