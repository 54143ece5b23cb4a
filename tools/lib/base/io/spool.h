/* Bytes put aside to be read back: in memory while they are few, then in a nameless file in
 * $TMPDIR. A zeroed spool is empty. */
#pragma once

#include "base/containers/buffer.h"

struct spool {
    char *memory; /* until there is a file */
    uint64_t size;
    int descriptor; /* 0 until there is a file */
};

static inline uint64_t spool_size(const struct spool *spool)
{
    return spool->size;
}

bool spool_write(struct spool *spool, const void *bytes, size_t size);

bool spool_read(const struct spool *spool, uint64_t offset, void *bytes, size_t size);

/* Leaves the spool empty. */
void spool_free(struct spool *spool);
