/* Text from the input, made safe for a terminal. It allocates nothing, so it serves every message.
 */
#pragma once

#include "base/slice.h"

/* No escape makes its text more than this many times as long. */
constexpr int ESCAPE_GROWTH = 4;

/* Whether the byte is a control character, or a part of one in UTF-8. */
bool visible_is_control(struct slice text, size_t at);

/* The code point that starts here, if it is one that reorders text; or else 0. */
unsigned visible_reordering(struct slice text, size_t at);

/* Writes the byte as two hexadecimal digits, and returns their end. */
char *visible_put_hex(char *out, char byte);

/* Copies `text` with control characters written as \xNN. Returns the size written. */
size_t visible_copy(struct slice text, char *shown);
