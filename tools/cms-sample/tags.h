/* A post's tags, kept as strings one after another as by labels_add.
 * Letters are Unicode's, so LC_CTYPE must be a UTF-8 locale. */
#pragma once

#include "base/containers/buffer.h"

/* Appends a tag unless it is empty. Fails if it is not UTF-8 or is too long. */
[[nodiscard]] bool tags_add(struct buffer *tags, struct slice tag, bool fold_case);

/* Appends each #word of the text, without its mark. */
bool tags_add_hashtags(struct buffer *tags, struct slice text, bool fold_case);
