/* Tells whether one input is a copy of another. */
#pragma once

#include "base/io/input.h"

enum likeness { INPUTS_DIFFER, INPUTS_SAME, FIRST_GOES_ON, SECOND_GOES_ON };

/* Reads both for as long as they agree. One that cannot be read differs. */
enum likeness compare_inputs(struct input *first, struct input *second);

/* Whether two paths, either of which may be "-", lead to one regular file. */
bool compare_is_one_file(const char *first, const char *second);

/* Fails if --save names standard output, one of the `inputs`, which may be null, or a file that
 * starts with anything but `magic`. */
[[nodiscard]] bool compare_is_fit_to_save(const char *path, const char *magic, char **inputs);
