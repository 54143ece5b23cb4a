/* Filter files as the actions use them. Every function here ends the program on failure. */
#pragma once

#include "settings.h"

/* Waits until no other cms-bloom is changing the file, and keeps them off until the program ends.
 */
void store_lock(const char *path);

void store_load(struct bloom *bloom, const char *path);

/* Makes an empty filter with the sizing that was asked for, and defaults for the rest. */
void store_create(struct bloom *bloom, const struct settings *settings);

/* Locks the file, and loads it if it exists, which it says; or else creates the filter. */
bool store_open_for_change(struct bloom *bloom, const struct settings *settings, const char *path);

void store_save(const struct bloom *bloom, const char *path);

/* Says once, on stderr, that a fixed shape holds more keys than its error rate allows. */
void store_warn_if_overfull(const struct bloom *bloom);
