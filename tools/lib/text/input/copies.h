/* Notices a file that repeats an earlier one, compressed or not. A zeroed struct knows of none. */
#pragma once

#include "base/containers/array.h"
#include "base/error.h"
#include "base/slice.h"
#include <stdint.h>

struct copies {
    ARRAY(struct file_start) earlier;
};

/* `start` is a hash of what a copy must share, such as the first row. With `by_content`, other
 * files are compared, and not only other names of this one. STEP_END, with a message, if the file
 * is to be left out, and STEP_FAILED if it repeats one and then goes on. */
[[nodiscard]] enum step copies_check(struct copies *copies, const char *path, uint64_t start,
                                     bool by_content);
