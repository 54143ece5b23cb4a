/* Buffered reading of a file or a pipe. It hands over whatever has arrived, where stdio would
 * wait for a full buffer. READ_SLACK bytes on either side of the unread ones may be loaded. */
#pragma once

#include "base/containers/buffer.h"

struct input {
    const char *name; /* for messages */
    int descriptor;
    bool is_file; /* a regular file, which never keeps us waiting */
    bool ended;
    bool in_pieces; /* the last read caught up with a writer that is busy */
    uint64_t file_size, bytes_read;
    uint64_t pause_at; /* if not 0, reading stops here with STEP_IDLE, and flushes no output */
    struct buffer bytes;
    size_t start; /* of the unread bytes */
};

/* Opens `path`, or standard input for null or "-". It does not wait for a FIFO to get a writer. */
[[nodiscard]] bool input_open(struct input *input, const char *path);

/* The files that a command line names, up to a null: standard input if it names none. */
char **input_paths(char **operands);

void input_close(struct input *input);

/* Flushes the program's output, then reads once. Unread bytes are kept but may move. */
[[nodiscard]] enum step input_fill(struct input *input, int64_t deadline);

/* Goes on from another place in a file. There must be no unread bytes. */
[[nodiscard]] bool input_seek(struct input *input, uint64_t offset);

/* Reads until `size` bytes are unread. */
[[nodiscard]] enum step input_require(struct input *input, size_t size);

/* Takes the next line, without its newline. An unfinished last line is left unread. */
[[nodiscard]] enum step input_line(struct input *input, size_t limit, struct slice *line);

static inline struct slice input_unread(const struct input *input)
{
    return slice_after(buffer_slice(&input->bytes), input->start);
}

static inline void input_consume(struct input *input, size_t size)
{
    input->start += size;
}
