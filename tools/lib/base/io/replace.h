/* Replaces a file in one step, so that a reader or a crash sees the old contents or the new. */
#pragma once

#include "base/containers/buffer.h"

struct replacement {
    char *path; /* with links followed, so that they stay links */
    struct buffer draft;
    int descriptor; /* write the new contents here */
};

/* Creates a draft beside `path`, with the permissions of the file if it exists. */
[[nodiscard]] bool replace_begin(struct replacement *replacement, const char *path);

/* If `written`, puts the draft in place, and if `durable` makes sure first that it is on the disk.
 * Otherwise removes it and fails with the cause in errno. */
[[nodiscard]] bool replace_finish(struct replacement *replacement, bool written, bool durable);

/* Both steps, for contents that are at hand. */
bool replace_with(const char *path, struct slice bytes, bool durable);
