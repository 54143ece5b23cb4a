/* Fields of delimited and blank-separated lines, with all the care that scan.h leaves out. */
#pragma once

#include "base/containers/buffer.h"

/* Takes the next field off `line`, as it stands: with its quotes and any space around it. Once the
 * last has been taken, line->data is null. Sets *open if a quote is never closed; without `open`,
 * quotes mean nothing. */
struct slice fields_take(struct slice *line, char separator, bool *open);

size_t fields_count(struct slice line, char separator);

/* The field's text: without space around it, its quotes or brackets, and the escapes of quotes.
 * If that needs a copy it is appended to `copies`, which must have room reserved. */
struct slice fields_clean(struct slice field, char separator, struct buffer *copies);

/* The same, but it keeps the space inside quotes. */
struct slice fields_unquote(struct slice field, char separator, struct buffer *copies);
