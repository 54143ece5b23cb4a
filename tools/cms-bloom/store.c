#include "store.h"

#include "base/program.h"
#include "wire/filter_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct bloom_parameters defaults = {.seed = 1, .error = 0.001, .capacity = 1000000};

/* The filter itself cannot carry the lock: it may not exist yet, and saving replaces it. */
static struct buffer lock_path;

static void remove_lock(void)
{
    unlink(lock_path.data);
}

void store_lock(const char *path)
{
    char *resolved = realpath(path, nullptr);
    buffer_printf(&lock_path, "%s.lock", resolved ? resolved : path);
    free(resolved);
    for (;;) {
        /* NFS locks only what is open for writing, and keeps a link to what is removed while open.
         */
        int descriptor = open(lock_path.data, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        struct stat status;
        struct stat named;
        if (descriptor < 0 || flock(descriptor, LOCK_EX) != 0 || fstat(descriptor, &status) != 0)
            program_fail("cannot lock %s: %s", path, strerror(errno));
        if (stat(lock_path.data, &named) == 0 && named.st_ino == status.st_ino)
            break;
        close(descriptor); /* the last holder removed it while we waited */
    }
    atexit(remove_lock);
}

void store_load(struct bloom *bloom, const char *path)
{
    static struct filter_file file;
    program_check(filter_file_open(&file, path) && filter_file_load_all(&file));
    filter_file_close(&file);
    *bloom = file.bloom;
}

/* What was asked for, with the rest taken from `others`. */
static struct bloom_parameters completed(struct bloom_parameters asked,
                                         const struct bloom_parameters *others)
{
    asked.seed = asked.seed == SEED_UNSET ? others->seed : asked.seed;
    asked.error = asked.error > 0 ? asked.error : others->error;
    if (!asked.capacity && !asked.bits) {
        asked.capacity = others->capacity;
        asked.bits = others->bits;
        asked.hashes = others->hashes;
    }
    return asked;
}

void store_create(struct bloom *bloom, const struct settings *settings)
{
    struct bloom_parameters parameters = completed(settings->sizing, &defaults);
    bloom_start(bloom, &parameters);
}

bool store_open_for_change(struct bloom *bloom, const struct settings *settings, const char *path)
{
    store_lock(path);
    if (access(path, F_OK) != 0) {
        store_create(bloom, settings);
        return false;
    }
    store_load(bloom, path);
    struct bloom_parameters asked = completed(settings->sizing, &bloom->parameters);
    if (!bloom_match(&bloom->parameters, &asked))
        program_fail("%s does not match the options given: %s", path, error_message());
    return true;
}

void store_save(const struct bloom *bloom, const char *path)
{
    program_check(filter_file_save(bloom, path));
}

void store_warn_if_overfull(const struct bloom *bloom)
{
    static bool warned;
    const struct bloom_parameters *parameters = &bloom->parameters;
    if (warned || parameters->capacity ||
        (double)bloom->layers[0].keys <= bloom_fixed_capacity(parameters))
        return;
    warned = true;
    program_warn("the filter is overfull: past %.0f keys, more than %g of new keys seem present; "
                 "raise --bits, or leave the shape out so that it grows",
                 bloom_fixed_capacity(parameters), parameters->error);
}
