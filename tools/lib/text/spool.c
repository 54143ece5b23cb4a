#include "text/spool.h"

#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_IN_MEMORY = 8 << 20 };

static const char *directory(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

static bool failed(void)
{
    return error_set("cannot sort the rows in %s: %s (set TMPDIR, or give --lateness to read them "
                     "as they stand)",
                     directory(), strerror(errno));
}

static bool move_to_file(struct spool *spool)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/cms-sort-XXXXXX", directory());
    spool->descriptor = mkostemp(path.data, O_CLOEXEC);
    bool moved = spool->descriptor > 0 && unlink(path.data) == 0 &&
                 write_fully(spool->descriptor, spool->recent.data, spool->recent.size);
    if (!moved)
        failed();
    spool->file_size = spool->recent.size;
    buffer_free(&path);
    buffer_free(&spool->recent);
    return moved;
}

bool spool_write(struct spool *spool, const void *bytes, size_t size)
{
    if (!spool->descriptor && spool->recent.size + size <= MOST_IN_MEMORY) {
        buffer_add(&spool->recent, bytes, size);
        return true;
    }
    if (!spool->descriptor && !move_to_file(spool))
        return false;
    spool->file_size += size;
    return write_fully(spool->descriptor, bytes, size) || failed();
}

bool spool_read(const struct spool *spool, uint64_t offset, void *bytes, size_t size)
{
    if (spool->descriptor)
        return pread(spool->descriptor, bytes, size, (off_t)offset) == (ssize_t)size || failed();
    memcpy(bytes, spool->recent.data + offset, size);
    return true;
}

void spool_free(struct spool *spool)
{
    if (spool->descriptor > 0)
        close(spool->descriptor);
    buffer_free(&spool->recent);
}
