/* The filter of `new --window`. Every function here ends the program on failure. */
#pragma once

#include "settings.h"
#include "text/read/key_reader.h"

/* Loads the file, if there is a path and it exists, which it says; or else starts afresh. */
bool window_open(const struct settings *settings, const char *path, uint64_t *seed);

/* Adds the batch's keys, and sets found[i] if key i was in the window already. */
void window_add(const struct settings *settings, const struct key_reader *feed, bool *found);

void window_save(const char *path, uint64_t seed);

/* At the end of the input. */
void window_report(void);
