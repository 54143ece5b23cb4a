/* Standard output. Programs append to `output`. It is flushed whenever an input is read, so
 * nothing waits on a silent source, and a replay still writes in large pieces.
 *
 * When the reader has gone, the program ends quietly with status 0. Any other failure to write
 * ends it with a message. */
#pragma once

#include "base/containers/buffer.h"

extern struct buffer output;

void output_flush(void);

/* Flushes once enough has gathered to be worth a system call. */
static inline void output_flush_if_large(void)
{
    if (output.size >= (1 << 17))
        output_flush();
}

/* Writes what it can and ignores failure, for a program that is already failing. */
void output_salvage(void);

/* Flushes and closes, and returns the status for main to exit with. */
int output_close(void);

/* The steady clock, stopped for as long as output has waited for a slow reader. */
int64_t output_unhindered_clock(void);

/* Whether a short line can be written without waiting. */
bool output_has_room(void);

/* Whether stdout is a pipe that holds bytes which nobody has read yet. */
bool output_is_unread(void);

/* Waits until `descriptor` (none if negative) is readable, and returns true; or until `deadline`,
 * and returns false. Ends the program if stdout loses its reader meanwhile. */
bool output_wait_for(int descriptor, int64_t deadline);

/* The same for any of several. */
void output_wait_for_any(const int *descriptors, size_t count, int64_t deadline);

/* Writes all the bytes to any descriptor. False leaves the cause in errno. */
bool write_fully(int descriptor, const void *bytes, size_t size);

/* Asks for a roomy pipe, which means fewer switches between stages. Harmless on other files. */
void pipe_enlarge(int descriptor);
