#include "base/io/grid.h"

#include "base/io/escape.h"
#include "base/io/output.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

constexpr int MOST_COLUMNS = 16;

struct buffer *grid_cell(struct grid *grid)
{
    if (grid->in_row)
        buffer_add_byte(&grid->cells, '\t');
    grid->in_row = true;
    return &grid->cells;
}

void grid_count(struct grid *grid, uint64_t count)
{
    buffer_add_count(grid_cell(grid), count);
}

void grid_name(struct grid *grid, struct slice name)
{
    escape_word(grid_cell(grid), name);
}

void grid_end_row(struct grid *grid)
{
    buffer_add_byte(&grid->cells, '\n');
    grid->in_row = false;
}

void grid_row(struct grid *grid, const char *format, ...)
{
    char row[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(row, sizeof row, format, arguments);
    va_end(arguments);
    buffer_add_string(grid_cell(grid), row);
    grid_end_row(grid);
}

static void print_aligned(struct slice text)
{
    size_t widths[MOST_COLUMNS] = {};
    for (int printing = 0; printing < 2; printing++) {
        for (struct slice rest = text; rest.size;) {
            struct slice row = slice_cut(&rest, '\n');
            for (int column = 0; row.size && column < MOST_COLUMNS; column++) {
                struct slice cell = slice_cut(&row, '\t');
                widths[column] = cell.size > widths[column] ? cell.size : widths[column];
                if (printing)
                    buffer_printf(&output, "%-*.*s%s", row.size ? (int)widths[column] : 0,
                                  (int)cell.size, cell.data, row.size ? "  " : "\n");
            }
        }
    }
}

void grid_print(struct grid *grid)
{
    if (isatty(STDOUT_FILENO))
        print_aligned(buffer_slice(&grid->cells));
    else
        buffer_add_slice(&output, buffer_slice(&grid->cells));
    buffer_free(&grid->cells);
}
