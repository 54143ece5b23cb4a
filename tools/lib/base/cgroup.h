/* The memory that a container or a service is allowed. */
#pragma once

#include <stdint.h>

/* The lowest limit on any cgroup that `list` names, or on one above it, in version 1 or 2.
 * UINT64_MAX if there is none. The paths are usually /proc/self/cgroup and /sys/fs/cgroup. */
uint64_t cgroup_memory_limit(const char *list, const char *root);
