/* For the stages that keep a window, whose input may be records or an export. */
#pragma once

#include "sketch/window/slide_clock.h"

/* Takes over an input that is an export or else binary records. Null on failure. */
struct source *binary_source_open(struct input *input);

/* Sets the clock, and the slide if it is 0, from a source of any kind. Fails if they do not fit. */
bool binary_source_settle_pacing(const struct source *source, struct pacing *pacing);
