/* Lays out a file whose format is known. */
#pragma once

#include "text/format/layout.h"
#include "text/format/read_options.h"

/* The first role that the format needs and the layout, of so many `fields`, lacks; or ROLE_COUNT.
 */
enum role known_layout_lacks(const struct layout *layout, const struct read_options *reading,
                             size_t fields);

/* Adds the names in a header of this format to `names`. */
void known_layout_read_names(const struct format *format, struct slice text, char separator,
                             struct names *names);

/* Lays out a format whose columns are fixed, with the prefix that `line` has, or are named in
 * `line`, its directive. Returns a role that is then missing, or ROLE_COUNT. */
enum role known_layout_set(const struct read_options *reading, const struct format *format,
                           struct slice line, struct layout *layout);

/* In a prefixed log, moves the columns to where they are in `line`. Says whether any has moved. */
bool known_layout_shift(const struct read_options *reading, struct slice line,
                        struct layout *layout);
