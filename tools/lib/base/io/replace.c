#include "base/io/replace.h"

#include "base/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool replace_begin(struct replacement *replacement, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return error_set("cannot replace %s: it is not a regular file", path);
    mode_t mask = umask(0);
    umask(mask);
    *replacement = (struct replacement){.path = exists ? realpath(path, nullptr) : strdup(path)};
    if (!replacement->path)
        return error_set("cannot replace %s: %s", path, strerror(errno));
    buffer_printf(&replacement->draft, "%s.draft-XXXXXX", replacement->path);
    replacement->descriptor = mkostemp(replacement->draft.data, O_CLOEXEC);
    if (replacement->descriptor >= 0 &&
        fchmod(replacement->descriptor, exists ? status.st_mode & 0777 : 0666 & ~mask) == 0)
        return true;
    return replace_finish(replacement, false, false);
}

bool replace_finish(struct replacement *replacement, bool written, bool durable)
{
    bool replaced = written && (!durable || fsync(replacement->descriptor) == 0) &&
                    rename(replacement->draft.data, replacement->path) == 0;
    if (!replaced)
        error_record("cannot write %s: %s", replacement->path, strerror(errno));
    if (replacement->descriptor >= 0) {
        if (!replaced)
            unlink(replacement->draft.data);
        close(replacement->descriptor);
    }
    free(replacement->path);
    buffer_free(&replacement->draft);
    return replaced;
}

bool replace_with(const char *path, struct slice bytes, bool durable)
{
    struct replacement file;
    return replace_begin(&file, path) &&
           replace_finish(&file, write_fully(file.descriptor, bytes.data, bytes.size), durable);
}
