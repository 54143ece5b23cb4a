/* Counts the keys of the whole input as one group, reading a large first file on two threads. */
#pragma once

#include "counts.h"
#include "text/format/read_options.h"

bool whole_count(struct counts *counts, const struct read_options *reading, char **paths);
