/* One or more exports as a single source of requests, in order of time.
 *
 * Stored inputs are waited for. If the inputs are live, a slide waits only so long for the slowest,
 * and the source then names it as missing. What it sends later still counts while in the window. */
#pragma once

#include "wire/export/header.h"

/* Takes over the inputs and reads their headers. `patience` may be NEVER. Null on failure. */
struct source *merge_open(const struct input *inputs, size_t count, int64_t patience);

/* What the inputs have in common, or null if the source is of another kind. */
const struct export_header *merge_header(const struct source *source);

/* After the end: fails if a live input was lost on the way. */
[[nodiscard]] bool merge_was_whole(const struct source *source);
