/* The one reader of users' text: takes a file in any format we know and yields its records. Titles,
 * headers, comments and blank lines are passed over, and bad lines are counted. */
#pragma once

#include "text/format/detect.h"
#include "text/format/field_values.h"
#include "text/read/bad_lines.h"
#include "text/read/text_input.h"

/* What the first line of our own text records says. */
struct recording {
    bool present, ended;
    enum stream_clock clock;
    int64_t time; /* of the latest mark */
    int64_t lateness;
};

struct reader {
    struct reading reading;
    struct text_input text;
    struct detected detected;
    const struct format
        *first_format; /* as detected; lines with a virtual host change the layout's */
    struct splitter splitter;
    struct values values; /* of the present record */
    struct recording recording;
    struct bad_lines *bad_lines;
    struct buffer header; /* the line, so that it is known if it comes again */
    struct slice line;    /* of the present record */
    size_t line_index;
    int trailer_lines; /* still to pass over */
    bool whole_lines;  /* they are keys as they stand, and have no layout */
};

/* Takes over `input` and reads until the layout is clear. STEP_END if there is no record in it.
 * The reader must not move afterwards, and is to be closed whatever the outcome. */
enum step reader_start(struct reader *reader, const struct reading *reading,
                       const struct input *input, struct bad_lines *bad_lines);

/* Takes over `input`, which is in the middle of the file that `model` has started on. */
void reader_start_like(struct reader *reader, const struct reader *model, const struct input *input,
                       struct bad_lines *bad_lines);

enum reader_step {
    READER_RECORD,
    READER_DRAINED, /* call reader_fill */
    READER_MARK,    /* recording.time has moved on */
    READER_FAILED,
};

/* Moves to the next record among the lines in memory. */
enum reader_step reader_next(struct reader *reader);

enum step reader_fill(struct reader *reader, int64_t deadline);

/* Counts the present record as bad, for the reason in error_message(), and shows the first few.
 * False if that must end the run. */
bool reader_reject(struct reader *reader);

/* The present record's key, for READ_KEYS: its field in the client's role, or else its line. */
struct slice reader_key(struct reader *reader);

/* Looks for the fields afresh in a bad line of a known log, whose JSON keys may have changed in an
 * upgrade. Says whether the record has changed. Keeps error_message(). */
bool reader_reconsider(struct reader *reader);

void reader_close(struct reader *reader);
