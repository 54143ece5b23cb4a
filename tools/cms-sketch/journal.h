/* Keeps the window's slides in a file, as an export, and gives them back after a restart. */
#pragma once

#include "sketch/window/sketcher.h"
#include "wire/export/header.h"

/* Takes over `inner`. The source yields what the file has of the window in which `inner` starts,
 * and then the batches of `inner`, whose slides it adds to the file. Null on failure. */
struct source *journal_open(const char *path, struct source *inner,
                            const struct sketcher_settings *settings,
                            const struct export_header *header, bool on_wall_clock);
