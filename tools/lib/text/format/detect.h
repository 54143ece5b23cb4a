/* Works out a file's layout from its first lines. Every reading that the table of formats allows is
 * tried on them, and the one under which most lines make sense wins. */
#pragma once

#include "text/format/layout.h"
#include "text/format/read_options.h"

/* Lines looked at, not counting blank ones and comments. */
constexpr int DETECT_SAMPLE = 64;

struct detected {
    struct layout layout;
    size_t header_line; /* SIZE_MAX if there is none; lines above it are a title */
    bool calendar;      /* its times count from 1970 */
    int64_t latest;     /* the time in the last line tried */
};

enum detection {
    DETECTED,
    DETECTED_NO_ROWS, /* so far there are only comments, blank lines and perhaps a header */
    DETECTED_NOT_YET, /* nothing fits, but there were few lines to go by */
    DETECTED_NOTHING,
};

/* When nothing fits, error_message() says what was seen and which option would settle it. */
enum detection detect_layout(const struct read_options *reading, const struct line_run *lines,
                             struct detected *detected);

/* Lays out a format whose columns are fixed, with the prefix that `line` has, or are named in
 * `line`, its directive. Returns a role that is then missing, or ROLE_COUNT. */
enum role detect_known_layout(const struct read_options *reading, const struct format *format,
                              struct slice line, struct layout *layout);

/* In a prefixed log, moves the columns to where they are in `line`. Says whether any has moved. */
bool detect_shifts(const struct read_options *reading, struct slice line, struct layout *layout);

/* Blank, or nothing but separators, as spreadsheets save an empty row. */
bool line_is_empty(struct slice line, char separator);

static inline bool line_is_comment(struct slice line)
{
    return slice_starts_with(slice_trim(line), "#");
}
