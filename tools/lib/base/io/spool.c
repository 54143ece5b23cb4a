#include "base/io/spool.h"

#include "base/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

constexpr int MOST_IN_MEMORY = 24 << 20;
constexpr int SMALL_PAGES = 1 << 20;

static const char *directory(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

static bool failed(void)
{
    return error_set("cannot put rows aside in %s: %s (set TMPDIR to a folder with room)",
                     directory(), strerror(errno));
}

static void free_memory(struct spool *spool)
{
    memory_free_pages(spool->memory, MOST_IN_MEMORY);
    spool->memory = nullptr;
}

static bool move_to_file(struct spool *spool)
{
    struct buffer path = {};
    buffer_printf(&path, "%s/cms-spool-XXXXXX", directory());
    spool->descriptor = mkostemp(path.data, O_CLOEXEC);
    bool moved = (spool->descriptor > 0 && unlink(path.data) == 0 &&
                  write_fully(spool->descriptor, spool->memory, spool->size)) ||
                 failed();
    buffer_free(&path);
    free_memory(spool);
    return moved;
}

bool spool_write(struct spool *spool, const void *bytes, size_t size)
{
    if (!spool->descriptor && spool->size + size > MOST_IN_MEMORY && !move_to_file(spool))
        return false;
    spool->size += size;
    if (spool->descriptor)
        return write_fully(spool->descriptor, bytes, size) || failed();
    if (!spool->memory) {
        spool->memory = memory_pages(MOST_IN_MEMORY);
        memory_prefer_huge(spool->memory + SMALL_PAGES, MOST_IN_MEMORY - SMALL_PAGES);
    }
    memcpy(spool->memory + spool->size - size, bytes, size);
    return true;
}

bool spool_read(const struct spool *spool, uint64_t offset, void *bytes, size_t size)
{
    if (spool->descriptor)
        return pread(spool->descriptor, bytes, size, (off_t)offset) == (ssize_t)size || failed();
    memcpy(bytes, spool->memory + offset, size);
    return true;
}

void spool_free(struct spool *spool)
{
    if (spool->descriptor > 0)
        close(spool->descriptor);
    free_memory(spool);
    *spool = (struct spool){};
}
