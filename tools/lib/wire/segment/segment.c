#include "wire/segment/segment.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool segment_set_name(struct segment *segment, struct slice name)
{
    struct slice bare = slice_after(name, slice_starts_with(name, "/"));
    segment->name[0] = '/';
    if (!bare.size || memchr(bare.data, '/', bare.size) ||
        !slice_to_string(bare, segment->name + 1, sizeof segment->name - 1))
        return error_set("'%.*s' cannot name a segment: use up to 254 bytes and no slash",
                         SLICE_SHOWN(name));
    return true;
}

bool segment_map(struct segment *segment, size_t size)
{
    void *bytes = segment->bytes ? mremap(segment->bytes, segment->size, size, MREMAP_MAYMOVE)
                                 : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED,
                                        segment->descriptor, 0);
    if (bytes == MAP_FAILED)
        return error_set("cannot map %zu MB of segment %s (a larger --epsilon needs less): %s",
                         size / 1000000, segment->name, strerror(errno));
    segment->bytes = bytes;
    segment->size = size;
    return true;
}

void segment_close(struct segment *segment)
{
    if (segment->bytes)
        munmap(segment->bytes, segment->size);
    if (segment->descriptor >= 0)
        close(segment->descriptor);
    segment->bytes = nullptr;
    segment->descriptor = -1;
}

bool segment_lock(const struct segment *segment, int byte)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(segment->descriptor, F_OFD_SETLK, &lock) == 0;
}

bool segment_is_locked(const struct segment *segment, int byte, int count)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = count};
    return fcntl(segment->descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Whether the name is still this segment's, which it stays while the writer's lock is held. */
static bool is_named(const struct segment *segment)
{
    struct stat status;
    return fstat(segment->descriptor, &status) == 0 && status.st_nlink > 0;
}

bool segment_create(struct segment *segment)
{
    /* Until it is locked, a new segment looks abandoned, and another sketcher may remove it. */
    do {
        segment_close(segment);
        segment->descriptor = shm_open(segment->name, O_RDWR | O_CREAT | O_EXCL, 0600);
        if (segment->descriptor < 0 && errno == EEXIST)
            return error_set("segment %s is in use: choose another --shm", segment->name);
        struct flock lock = {.l_type = F_WRLCK, .l_start = SEGMENT_WRITER_BYTE, .l_len = 1};
        if (segment->descriptor < 0 || fcntl(segment->descriptor, F_OFD_SETLKW, &lock) != 0)
            return error_set("cannot create segment %s: %s", segment->name, strerror(errno));
    } while (!is_named(segment));
    return true;
}

/* An empty one under our prefix lost its writer before the magic was written. */
static bool is_ours(const struct segment *segment, const char *name)
{
    char magic[sizeof SEGMENT_MAGIC] = {};
    struct stat status;
    if (fstat(segment->descriptor, &status) != 0 || status.st_uid != geteuid() ||
        pread(segment->descriptor, magic, sizeof magic - 1, 0) < 0)
        return false;
    if (status.st_size == 0)
        return slice_starts_with(slice_of(name), "/" SEGMENT_PREFIX);
    return strncmp(magic, SEGMENT_MAGIC, strlen("CMSSEG")) == 0;
}

bool segment_remove_if_abandoned(const char *name)
{
    struct segment segment = {.descriptor = shm_open(name, O_RDWR | O_NONBLOCK, 0)};
    bool removed = segment.descriptor >= 0 && is_ours(&segment, name) &&
                   segment_lock(&segment, SEGMENT_WRITER_BYTE) && is_named(&segment) &&
                   shm_unlink(name) == 0;
    segment_close(&segment);
    return removed;
}

void segment_each(void (*visit)(const char *name, void *context), void *context)
{
    DIR *directory = opendir("/dev/shm");
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct segment segment;
        if (slice_starts_with(slice_of(entry->d_name), SEGMENT_PREFIX) &&
            segment_set_name(&segment, slice_of(entry->d_name)))
            visit(segment.name, context);
    }
    closedir(directory);
}
