/* The one reader of users' text: takes files in any format we know and yields their records.
 * Titles, headers, comments, blank lines and rows that were not chosen are passed over, and bad
 * lines are counted. */
#pragma once

#include "text/detect/detect.h"
#include "text/format/field_values.h"
#include "text/format/log_format.h"
#include "text/input/bad_lines.h"
#include "text/input/copies.h"
#include "text/input/text_input.h"
#include "text/read/asked_fields.h"
#include "text/read/selection.h"

/* What the first line of our own text records says. */
struct recording {
    bool present, ended;
    enum stream_clock clock;
    int64_t time; /* of the latest mark */
    int64_t lateness;
    uint64_t bad; /* lines that its writer could not read */
};

/* What is known of one of the files that a text in sections shows. */
struct section {
    bool has_layout;
    struct detected detected;
    struct buffer header, file_server;
    struct buffer unused; /* lines that were too few to show a layout */
    bool has_misfit;      /* among those */
};

/* What lasts from one file to the next. */
struct file_set {
    struct read_options options;
    char **paths; /* up to a null */
    size_t opened;
    const struct input *given; /* stands for the first path, which is open already */
    struct bad_lines bad_lines;
    uint64_t replies, unchosen, keyless; /* rows that were left out */
    struct asked_fields asked;
    unsigned server_fields; /* as from asked_fields_for_server */
    struct selection selection;
    struct log_format log_format;
    struct copies copies;
    struct names section_names;
    ARRAY(struct section) sections;
    uint32_t section; /* the present one */
    bool is_copy;     /* those five are another reader's */
    bool stored;      /* no file so far could keep us waiting */
};

struct record_reader {
    struct file_set files;
    struct read_options reading; /* as they apply to the present file */
    struct text_input text;
    struct detected detected;
    struct splitter splitter;
    struct field_values values; /* of the present record */
    struct recording recording;
    struct buffer header; /* the line, so that it is known if it comes again */
    struct buffer file_server, key, joined_key, joined_group;
    struct slice line; /* of the present record */
    size_t line_index;
    bool is_bad;       /* it could not be read, and stands only to keep answers in step */
    int trailer_lines; /* still to pass over */
    bool whole_lines;  /* they are keys as they stand, and have no layout */
};

/* Gets ready for the files that `operands` name. The reader must not move, and is to be closed.
 * It exits if the options make no sense. */
void record_reader_open(struct record_reader *reader, const struct read_options *options,
                        char **operands);

/* Moves on to the next file that has a record in it, and reads until its layout is clear. After the
 * last, reports any bad lines. */
[[nodiscard]] enum step record_reader_next_file(struct record_reader *reader);

/* Takes over `input`, which is in the middle of the file that `model` has started on. */
void record_reader_open_inside(struct record_reader *reader, const struct record_reader *model,
                               const struct input *input);

enum reader_step {
    READER_RECORD,
    READER_DRAINED, /* call reader_fill */
    READER_MARK,    /* recording.time has moved on */
    READER_FAILED,
};

/* Moves to the next record among the lines in memory. */
enum reader_step record_reader_next(struct record_reader *reader);

/* STEP_END at the end of each file. */
[[nodiscard]] enum step record_reader_fill(struct record_reader *reader, int64_t deadline);

/* Counts the present record as bad, for the reason in error_message(), and shows the first few.
 * False if that must end the run. */
[[nodiscard]] bool record_reader_reject(struct record_reader *reader);

/* The present record's server, which may be its file's or its container's name. It is empty for a
 * request that reached no server. */
[[nodiscard]] bool record_reader_server(struct record_reader *reader, struct slice *name);

/* That of its file, or of its section, for messages. */
static inline const char *record_reader_name(const struct record_reader *reader)
{
    const struct file_set *files = &reader->files;
    return reader->text.has_sections && files->section != NAMES_ABSENT
               ? names_get(&files->section_names, files->section).data
               : reader->text.input.name;
}

static inline bool record_reader_is_timed(const struct record_reader *reader)
{
    return layout_has(&reader->detected.layout, ROLE_TIME) && !reader->reading.untimed;
}

void record_reader_close(struct record_reader *reader);
