/* Works out a file's layout from its first lines. Every reading that the table of formats allows is
 * tried on them, and the one under which most lines make sense wins. */
#pragma once

#include "text/detect/layout_score.h"

enum detection {
    DETECTED,
    DETECTED_NO_ROWS, /* so far there are only comments, blank lines and perhaps a header */
    DETECTED_NOT_YET, /* nothing fits, but there were few lines to go by */
    DETECTED_NOTHING,
};

/* When nothing fits, error_message() says what was seen and which option would settle it. */
enum detection detect_layout(const struct read_options *reading, const struct line_run *lines,
                             struct detected *detected);
