/* For the stages that keep a window, whose input may be records or an export. */
#pragma once

#include "base/io/input.h"
#include "sketch/window/slide_clock.h"

/* Opens `path`, and sets *source if it is an export or binary records. If it is text, sets only
 * *input, for a reader of text to take over. */
[[nodiscard]] bool binary_source_open(const char *path, struct input *input,
                                      struct source **source);

/* Sets the clock, and the window and the slide where they are 0, from a source of any kind. Fails
 * if they do not fit. */
[[nodiscard]] bool binary_source_settle_pacing(const struct source *source, struct pacing *pacing,
                                               int64_t every);
