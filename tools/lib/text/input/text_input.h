/* A text file or stream as runs of whole lines. It drops a byte-order mark, supplies a missing last
 * newline, decompresses a compressed file, and refuses what is not UTF-8.
 *
 * A text that starts with a line "==> NAME <==", as tail writes, is in sections. Each of those ends
 * as a file does. */
#pragma once

#include "base/io/input.h"
#include "text/input/decompress.h"
#include "text/scan/scan.h"

constexpr int TEXT_LINE_LIMIT = 16 << 20;

struct text_input {
    struct input input;
    bool stored; /* a regular file, compressed or not */
    struct line_run lines;
    uint64_t lines_before; /* the present run */
    bool lacked_newline;   /* the last line of the run did, and of the input */
    bool allows_sections;  /* for the caller to set, once it has started */
    bool has_sections, section_waits;

    const struct scan_kernel *kernel;
    ARRAY(uint32_t) ends;
    size_t searched; /* unread bytes that are known to hold no newline */
    bool checked, is_unindexed;
    struct decompression *decompression;
    int stored_descriptor; /* how far it has been read shows the progress */
    int64_t next_progress;
    bool progress_shown;
};

/* Takes over an open input, from which nothing has been consumed. */
bool text_input_start(struct text_input *text, const struct input *input);

/* The same for an input that stands at the start of some later line. */
void text_input_start_inside(struct text_input *text, const struct input *input);

/* Reads on until there is a new whole line. The lines from lines.next on are kept, and come first
 * in the new run. */
[[nodiscard]] enum step text_input_fill(struct text_input *text, int64_t deadline);

static inline bool text_input_has_ended(const struct text_input *text)
{
    return text->input.ended || text->section_waits;
}

/* Moves on to the section that waits, and returns its name, which lasts until the next call here.
 * The lines that were kept go into `unused`. */
struct slice text_input_next_section(struct text_input *text, struct buffer *unused);

/* At the start of a section, puts whole lines before its own. */
void text_input_put_back(struct text_input *text, struct slice lines);

/* The number, from 1, of a line of the present run. */
static inline uint64_t text_input_line_number(const struct text_input *text, size_t line)
{
    return text->lines_before + line + 1;
}

void text_input_close(struct text_input *text);
