/* Names come from the input and may hold any byte. These keep them inert. */
#pragma once

#include "base/containers/buffer.h"
#include "base/visible.h"

/* Appends `text` with control characters written as \xNN. */
void escape_shown(struct buffer *out, struct slice text);

/* Appends text that has no control characters, for HTML or SVG. */
void escape_markup(struct buffer *out, struct slice text);

/* Appends `text` as a JSON string, quotes and all. */
void escape_json(struct buffer *out, struct slice text);

/* Appends `text` as one word of a line between stages. Control characters, spaces, any of
 * %,;"| and a first character that would start a comment or a formula become %NN. */
void escape_word(struct buffer *out, struct slice text);

/* Undoes escape_word into `plain`, which needs word.size bytes and may be word.data. */
struct slice escape_undo_word(struct slice word, char *plain);
