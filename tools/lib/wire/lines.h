/* The text streams that follow cms-sketch and cms-pairs. See cms-lines(5).
 *
 *     cms-KIND 1 clock=trace window=60 slide=1 ...     the header
 *     slide time=1 updates=2000 ...                    one for each slide
 *     end                                              the input was read to its end
 *     after time=2 updates=2000 ...                    perhaps one more slide, with no new rows
 *
 * This module has what both kinds share. Their own fields follow on the same lines. */
#pragma once

#include "base/io/input.h"
#include "base/io/spool.h"
#include "sketch/window/slide_clock.h"

struct slide_line {
    struct slide slide;
    uint64_t skipped;         /* slides so far that got no line, because the reader was too slow */
    struct slice missing;     /* merged inputs that were silent, as words between commas */
    uint64_t bad;             /* lines so far that could not be read */
    int64_t span;             /* of the input, if it is all one window and has times */
    const struct spool *tail; /* or null: the end of a long line, which is not among its fields */
};

/* Copies a line so that it outlasts the next read. Its `missing` goes into the buffer. */
static inline struct slide_line slide_line_kept(const struct slide_line *line,
                                                struct buffer *missing)
{
    struct slide_line kept = *line;
    missing->size = 0;
    buffer_add_slice(missing, line->missing);
    kept.missing = buffer_slice(missing);
    return kept;
}

/* Where the sketcher keeps its window, so that a later stage can keep its own memory beside that.
 */
struct lines_origin {
    char *state;      /* the file's path, or null */
    bool is_restored; /* the run goes on from an earlier one */
};

void lines_add_origin(struct buffer *out, const struct lines_origin *origin);

/* These two leave the line open for more fields, and then a newline. */
void lines_begin_header(struct buffer *out, const char *kind, const struct pacing *pacing);
void lines_begin_slide(struct buffer *out, const struct slide_line *line);

void lines_write_end(struct buffer *out);

/* Appends `key`, which reads " name=", and the count. */
static inline void lines_add_count(struct buffer *out, const char *key, uint64_t count)
{
    buffer_add_string(out, key);
    buffer_add_count(out, count);
}

struct line_reader {
    struct input input;
    const char *writer; /* the program expected upstream, for messages */
    struct pacing pacing;
    struct lines_origin origin;
    uint64_t line_number;
    bool ended;
    int64_t last_time;

    /* If set, a long line is put aside from the first field that starts so. The tail of the line
     * before is kept too. */
    const char *tail_start;
    struct spool tails[2];
    size_t tail_count;
    struct buffer head;
};

/* Opens `path` and reads the header. *fields gets all of its fields. */
[[nodiscard]] bool lines_open(struct line_reader *reader, const char *path, const char *kind,
                              const char *writer, struct slice *fields);

enum line_step { LINE_SLIDE, LINE_END, LINE_NO_MORE, LINE_FAILED };

/* Reads the next line. For a slide, *fields gets the fields that this module does not know. Running
 * out before the end line is a failure. */
enum line_step lines_next(struct line_reader *reader, struct slide_line *line,
                          struct slice *fields);

void lines_close(struct line_reader *reader);

/* Takes the first field off `fields`. False if there is none. */
static inline bool lines_take_field(struct slice *fields, struct slice *name, struct slice *value)
{
    *value = slice_cut(fields, ' ');
    *name = slice_cut(value, '=');
    return name->size || fields->size;
}

/* The value of the named field, which is empty if there is none. */
struct slice lines_field(struct slice fields, const char *name);

/* Records that the current line is malformed, and returns false. */
bool lines_malformed(const struct line_reader *reader, const char *what);
