/* Samples lines as they stand, or the rows of a table under its header. */
#pragma once

#include "sample.h"
#include "text/format/read_options.h"

/* With groups, the sample gets the records of one like it for each. Appends the header, if there is
 * one, to the program's output. */
bool rows_sample(struct sample *sample, const struct read_options *reading, char **paths);
