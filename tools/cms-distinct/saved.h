/* Counters in a file, to be merged with others later. See cms-export(5). */
#pragma once

#include "counts.h"

#define SAVED_MAGIC                                                                                \
    "\x89"                                                                                         \
    "CMSDST1"

/* What goes with the counters. */
struct saved_facts {
    struct count_rules rules;
    uint64_t seed;
    uint64_t group_parts;   /* the fields of --by */
    const char *first_name; /* of the file that they came from */
};

/* Replaces the file in one step. */
bool saved_write(const char *path, const struct counts *counts, struct saved_facts facts);

/* Merges the files into `counts`. The first sets the facts, unless they have a name already, and
 * the others must match. */
bool saved_merge(char **paths, struct counts *counts, struct saved_facts *facts);
