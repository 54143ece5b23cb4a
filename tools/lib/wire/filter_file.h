/* A Bloom filter in a file. See cms-filter(5).
 *
 *     head, layers, a checksum for each chunk of bits, a checksum of all that; then the bits
 *
 * Chunks can be read and checked one at a time, so one key does not cost a whole large file. */
#pragma once

#include "base/containers/buffer.h"
#include "sketch/sets/bloom.h"

struct filter_file {
    const char *path;
    int descriptor;
    struct bloom bloom;
    struct buffer preamble; /* all that comes before the bits */
    bool *loaded;           /* by chunk */
    size_t chunk_count, loaded_count;
};

/* Opens the file and checks its preamble and its size. No bits are read yet. */
[[nodiscard]] bool filter_file_open(struct filter_file *file, const char *path);

bool filter_file_load_all(struct filter_file *file);

/* Reads at least the bits that these keys need. A small file is read and checked whole. */
bool filter_file_load_for(struct filter_file *file, const uint64_t *hashes, size_t count);

/* Closes the file. The filter stays, for the caller to free. */
void filter_file_close(struct filter_file *file);

/* Creates or replaces the file in one step, once the new one is on the disk. */
bool filter_file_save(const struct bloom *bloom, const char *path);
