/* Samples lines as they stand, or the rows of a table under its header. */
#pragma once

#include "sample.h"
#include "text/format/read_options.h"

enum header_rule { HEADER_IF_CLEAR, HEADER_ALWAYS, HEADER_NEVER };

/* Appends the header, if there is one, to the program's output. */
bool rows_sample(struct sample *sample, const struct read_options *reading, enum header_rule rule,
                 char **paths);
