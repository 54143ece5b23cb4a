/* Counted keys, and what they were made of. */
#pragma once

#include "sketch/sets/top_keys.h"

/* With groups, a key's text starts with its group, as by labels_add. */
struct tally {
    struct top_keys keys;
    uint64_t key_parts, group_parts; /* the fields in each */
    uint64_t is_weighted;
};
