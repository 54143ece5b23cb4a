#include "base/io/compare.h"

#include <sys/stat.h>
#include <unistd.h>

enum likeness compare_inputs(struct input *first, struct input *second)
{
    for (;;) {
        enum step a = input_require(first, 1);
        enum step b = input_require(second, 1);
        if (a == STEP_FAILED || b == STEP_FAILED)
            return INPUTS_DIFFER;
        if (a == STEP_END || b == STEP_END)
            return a == b ? INPUTS_SAME : a == STEP_END ? SECOND_GOES_ON : FIRST_GOES_ON;
        struct slice ours = input_unread(first);
        struct slice theirs = input_unread(second);
        size_t size = ours.size < theirs.size ? ours.size : theirs.size;
        if (memcmp(ours.data, theirs.data, size) != 0)
            return INPUTS_DIFFER;
        input_consume(first, size);
        input_consume(second, size);
    }
}

static bool is_file(const char *path, struct stat *status)
{
    return (strcmp(path, "-") != 0 ? stat(path, status) : fstat(STDIN_FILENO, status)) == 0 &&
           S_ISREG(status->st_mode);
}

bool compare_is_one_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    return is_file(first, &a) && is_file(second, &b) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool compare_is_fit_to_save(const char *path, const char *magic, char **inputs)
{
    if (strcmp(path, "-") == 0)
        return error_set("--save takes the name of a file");
    for (; inputs && *inputs; inputs++)
        if (compare_is_one_file(path, *inputs))
            return error_set("--save would overwrite the input %s", path);
    struct input input;
    struct stat status;
    if (!is_file(path, &status) || !status.st_size || !input_open(&input, path))
        return true;
    bool is_own = input_require(&input, strlen(magic)) == STEP_READY &&
                  slice_starts_with(input_unread(&input), magic);
    input_close(&input);
    return is_own || error_set("--save would overwrite %s, which this program did not save", path);
}
