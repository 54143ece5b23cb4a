/* A small table for stdout: aligned on a terminal, and TSV elsewhere. A zeroed grid is empty. */
#pragma once

#include "base/containers/buffer.h"

struct grid {
    struct buffer cells; /* as TSV */
    bool in_row;
};

/* Starts the next cell of the present row, and returns where to append its text, which must have no
 * tab or newline. */
struct buffer *grid_cell(struct grid *grid);

void grid_count(struct grid *grid, uint64_t count);

/* A cell for a name from the input, escaped as a word. */
void grid_name(struct grid *grid, struct slice name);

void grid_end_row(struct grid *grid);

/* Adds a whole row, given as cells between tabs. */
void grid_row(struct grid *grid, const char *format, ...) PRINTF_LIKE(2);

/* Appends the grid to the program's output, and frees it. */
void grid_print(struct grid *grid);
