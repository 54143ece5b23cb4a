#include "text/input/file_server.h"

#include "text/scan/pattern.h"

#include <limits.h>
#include <unistd.h>

#define COMPRESSED "gz|zst|xz|bz2|lz4"

/* Its two groups make the name. Numbers that are a part of an address are not a rotation's. */
static const char expression[] =
    "(?s)^((?:.*/)?(?:\\d+\\.\\d+\\.\\d+\\.\\d+)?+[^/]*?)"
    "(?:(?<=[^/"
    "])[._-](?:19|20)\\d\\d-?[01]\\d-?[0-3]\\d(?:[-_T.]?\\d++)*+(\\.log|\\.txt|\\.json)?)?"
    "(?:(?<=[^/])\\.\\d{1,4})?(?:\\.(?:" COMPRESSED "))?$";

static struct slice add_plain_path(struct buffer *out, const char *path)
{
    struct matcher matcher = {};
    size_t start = out->size;
    if (pattern_match(pattern_get(slice_of(expression)), &matcher, slice_of(path)) == MATCH_YES) {
        buffer_add_slice(out, matcher_group(&matcher, 1));
        if (matcher_group(&matcher, 2).data)
            buffer_add_slice(out, matcher_group(&matcher, 2));
    } else {
        buffer_add_string(out, path);
    }
    matcher_free(&matcher);
    return slice_after(buffer_slice(out), start);
}

static struct slice without_folder(struct slice path)
{
    const char *slash = path.size ? memrchr(path.data, '/', path.size) : nullptr;
    return slash ? slice_between(slash + 1, slice_end(path)) : path;
}

static struct slice folder_of(struct slice path)
{
    return slice_between(path.data, without_folder(path).data);
}

/* Spells a folder from the root, without dots and doubled slashes. */
static struct slice add_full_folder(struct buffer *out, const char *here, struct slice folder)
{
    out->size = 0;
    buffer_add_string(out, slice_starts_with(folder, "/") ? "" : here);
    while (folder.size) {
        struct slice part = slice_cut(&folder, '/');
        if (part.size && !slice_is(part, ".")) {
            buffer_add_byte(out, '/');
            buffer_add_slice(out, part);
        }
    }
    return buffer_slice(out);
}

/* The way that the first of the paths to lead to the folder spells it. */
static struct slice first_spelling(struct slice folder, char **paths)
{
    char here[PATH_MAX] = "";
    struct buffer own = {};
    struct buffer other = {};
    const char *root = getcwd(here, sizeof here) && here[1] ? here : "";
    struct slice full = add_full_folder(&own, root, folder);
    for (; *paths; paths++) {
        struct slice its = folder_of(slice_of(*paths));
        if (its.size == folder.size ? slice_equals(its, folder)
                                    : slice_equals(add_full_folder(&other, root, its), full)) {
            folder = its;
            break;
        }
    }
    buffer_free(&own);
    buffer_free(&other);
    return folder;
}

void file_server_name(struct buffer *name, const char *path, char **paths)
{
    struct buffer own = {};
    struct buffer other = {};
    struct slice plain = add_plain_path(&own, path);
    bool has_namesake = false;
    struct slice folder = first_spelling(folder_of(plain), paths);
    for (char **each = paths; *each && !has_namesake; each++, other.size = 0) {
        if (slice_equals(folder_of(slice_of(*each)), folder_of(plain)))
            continue;
        struct slice its = add_plain_path(&other, *each);
        has_namesake = slice_equals(without_folder(its), without_folder(plain)) &&
                       !slice_equals(first_spelling(folder_of(its), paths), folder);
    }
    if (has_namesake)
        buffer_add_slice(name, folder);
    buffer_add_slice(name, without_folder(plain));
    buffer_free(&own);
    buffer_free(&other);
}

static struct slice without_compression(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (struct slice rest = slice_of(COMPRESSED); dot && rest.size;)
        if (slice_is(slice_cut(&rest, '|'), dot + 1))
            return slice_between(path, dot);
    return slice_of(path);
}

bool file_server_are_rotations(const char *first, const char *second)
{
    struct buffer a = {};
    struct buffer b = {};
    bool are = slice_equals(add_plain_path(&a, first), add_plain_path(&b, second)) &&
               !slice_equals(without_compression(first), without_compression(second));
    buffer_free(&a);
    buffer_free(&b);
    return are;
}
