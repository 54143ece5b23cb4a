#include "base/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A container may show its own cgroup as the root, so folders that are not there are passed over.
 */
static uint64_t lowest_limit(const char *root, const char *hierarchy, char *group, const char *name)
{
    uint64_t lowest = UINT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char path[2 * PATH_MAX];
        char text[32];
        *end = 0;
        snprintf(path, sizeof path, "%s/%s%s/%s", root, hierarchy, group, name);
        FILE *file = fopen(path, "re");
        if (!file)
            continue;
        uint64_t limit = fgets(text, sizeof text, file) ? strtoull(text, nullptr, 10) : 0;
        lowest = limit && limit < lowest ? limit : lowest;
        fclose(file);
    }
    return lowest;
}

uint64_t cgroup_memory_limit(const char *list, const char *root)
{
    uint64_t lowest = UINT64_MAX;
    FILE *file = fopen(list, "re");
    if (!file)
        return lowest;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (!group || (*controllers && !strstr(controllers, "memory")))
            continue;
        uint64_t limit = lowest_limit(root, controllers, group,
                                      *controllers ? "memory.limit_in_bytes" : "memory.max");
        lowest = limit < lowest ? limit : lowest;
    }
    fclose(file);
    return lowest;
}
