/* Bytes put aside to be read back: in memory while they are few, then in a nameless file in
 * $TMPDIR. A zeroed spool is empty. */
#pragma once

#include "base/buffer.h"

struct spool {
    struct buffer recent; /* what follows the file's contents */
    uint64_t file_size;
    int descriptor; /* 0 until there is a file */
};

static inline uint64_t spool_size(const struct spool *spool)
{
    return spool->file_size + spool->recent.size;
}

/* Appends one piece. */
bool spool_write(struct spool *spool, const void *bytes, size_t size);

/* Reads back all or part of one piece. */
bool spool_read(const struct spool *spool, uint64_t offset, void *bytes, size_t size);

void spool_free(struct spool *spool);
