/* Decompresses a file into a pipe, in a thread of its own. */
#pragma once

#include "base/io/input.h"

struct decompression;

/* If the file is compressed, points input->descriptor at its plain bytes and sets *started. The
 * file's own descriptor stays open. */
[[nodiscard]] bool decompress_start(struct input *input, struct decompression **started);

/* Once the pipe has ended or been closed: frees it, and says whether the file was whole. */
[[nodiscard]] bool decompress_finish(struct decompression *decompression);
