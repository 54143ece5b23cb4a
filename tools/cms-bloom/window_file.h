/* A filter with a window, in a file. See cms-filter(5). */
#pragma once

#include "sketch/sets/last_seen.h"

[[nodiscard]] bool window_file_load(const char *path, struct last_seen *last_seen, uint64_t *seed);

/* Creates or replaces the file in one step, once the new one is on the disk. */
[[nodiscard]] bool window_file_save(const char *path, const struct last_seen *last_seen,
                                    uint64_t seed);
