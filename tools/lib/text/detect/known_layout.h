/* Lays out a file whose format is known. */
#pragma once

#include "text/format/layout.h"

/* The first role that the format needs and the layout, of so many `fields`, lacks; or ROLE_COUNT.
 */
enum role known_layout_lacks(const struct layout *layout, const struct read_options *reading,
                             size_t fields);

/* Adds the names in a header of this format to `names`. */
void known_layout_read_names(const struct format *format, struct slice text, char separator,
                             struct names *names);

/* Adds the names of a format's fixed columns to `names`. */
void known_layout_name_columns(const struct format *format, struct names *names);

/* The pattern for a format that has a line. */
const struct pattern *known_layout_pattern(const struct format *format);

/* Lays out a format whose columns are fixed, or are named in `line`, its directive. False if a
 * field that is needed is then missing. */
bool known_layout_set(const struct read_options *reading, const struct format *format,
                      struct slice line, struct layout *layout);
