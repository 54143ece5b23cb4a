/* What the command line asked of cms-bloom. */
#pragma once

#include "sketch/sets/bloom.h"
#include "text/format/read_options.h"

struct settings {
    struct read_options reading;
    struct bloom_parameters sizing; /* 0, or SEED_UNSET, for what was not given */
    int64_t window;
    double rate;
    bool invert, count, quiet, flags, all, prints_header;
};

/* Each action takes its operands and returns the exit status. */
typedef int action(const struct settings *settings, char **operands);

/* In stream.c: those that read keys. */
action action_add, action_check, action_new;

/* In manage.c: those that deal with whole filters. */
action action_info, action_clear, action_union, action_equal, action_contains, action_export,
    action_import;
