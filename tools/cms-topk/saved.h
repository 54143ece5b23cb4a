/* A tally in a file, to be merged with others later. See cms-export(5). */
#pragma once

#include "tally.h"

#define SAVED_MAGIC "\211CMSTOP1"

/* Replaces the file in one step. */
[[nodiscard]] bool saved_write(const char *path, const struct tally *tally);

/* Adds the files to an empty tally. They must all be made of as many fields. */
[[nodiscard]] bool saved_merge(char **paths, struct tally *tally);
