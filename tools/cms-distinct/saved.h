/* Counters in a file, to be merged with others later. See cms-export(5). */
#pragma once

#include "counts.h"

/* What goes with the counters. */
struct saved_facts {
    uint64_t seed;
    bool grouped;
};

/* Replaces the file in one step. The counts have at most one pane. */
bool saved_write(const char *path, const struct counts *counts, struct saved_facts facts);

/* Merges the files into `counts`. The first sets the rules and the facts; the others must match. */
bool saved_merge(char **paths, struct counts *counts, struct saved_facts *facts);
