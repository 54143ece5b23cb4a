/* The framing of what users keep: a magic that ends in its version, then frames, each a 32-bit
 * size, that many bytes and their checksum. Numbers inside are varints. */
#pragma once

#include "base/io/input.h"

constexpr int FRAMES_MAGIC_SIZE = 8;
constexpr int FRAME_LIMIT = 1 << 30;

/* Returns where the frame starts, for frame_close. */
size_t frame_open(struct buffer *out);
void frame_close(struct buffer *out, size_t start);

void frame_add_number(struct buffer *out, uint64_t number);
void frame_add_real(struct buffer *out, double real);
void frame_add_text(struct buffer *out, struct slice text);

/* Fails unless `bytes` could start the magic or an earlier version of it, with a message about the
 * file `name`. */
[[nodiscard]] bool frames_check_magic(struct slice bytes, const char magic[FRAMES_MAGIC_SIZE],
                                      const char *name, const char *what);

/* These take from the bytes that have been read, and are STEP_IDLE if those are too few. `what`
 * names the kind of file, as in "an export". */
[[nodiscard]] enum step frames_take_magic(struct input *input, const char magic[FRAMES_MAGIC_SIZE],
                                          const char *what);
[[nodiscard]] enum step frame_take(struct input *input, struct slice *body);

/* Waits for the magic if one is given, and then for a frame. STEP_END if the input ends first. */
[[nodiscard]] enum step frames_read(struct input *input, const char *magic, const char *what,
                                    struct slice *body);

/* Reads a frame's body. After any read past its end, `failed` is set and everything is 0 or empty.
 */
struct frame_cursor {
    struct slice rest;
    bool failed;
};

/* Also fails if the number is over `most`. */
uint64_t frame_number(struct frame_cursor *cursor, uint64_t most);
double frame_real(struct frame_cursor *cursor, double least, double most);
struct slice frame_text(struct frame_cursor *cursor, size_t most);

/* As frames_read, for a file that must have the frame. */
[[nodiscard]] bool frames_require(struct input *input, const char *magic, const char *what,
                                  struct frame_cursor *cursor);

/* Fails if anything follows. */
[[nodiscard]] bool frames_require_end(struct input *input);
