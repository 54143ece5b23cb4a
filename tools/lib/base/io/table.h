/* Rows of named cells, written as they come in the style that the user chose.
 *
 * The code that writes a row also writes the heading, for which only the names of its cells count.
 */
#pragma once

#include "base/containers/buffer.h"

/* After the first, in the order of TABLE_STYLES. */
enum table_style { TABLE_ALIGNED, TABLE_TSV, TABLE_CSV, TABLE_JSON };

#define TABLE_STYLES "tsv|csv|json"

/* A cell that is left empty is -, or nothing in CSV, or null in JSON. */
enum cell_kind {
    CELL_PLAIN,
    CELL_TEXT, /* a string in JSON */
    CELL_LIST, /* quoted in CSV, since some spreadsheets also split that at semicolons */
};

struct table_column {
    const char *name;
    enum cell_kind kind;
    int width; /* when aligned, to the right; with 0 it is to the left, in a usual width */
};

struct table {
    enum table_style style;
    struct buffer *out;
    bool heading, in_row;
    struct table_column column; /* of the open cell */
    size_t cell_start;          /* or SIZE_MAX, once some of it has been written */
};

/* Makes the next row the heading, unless the style has none. Says which. */
bool table_begin_heading(struct table *table);

/* Starts the next cell, and returns where to append its text. */
struct buffer *table_cell(struct table *table, struct table_column column);

void table_count(struct table *table, const char *name, uint64_t count);

/* For text from the input: a JSON string, and in the other styles escaped as a word. */
void table_name(struct table *table, const char *name, struct slice text);

/* The same for text that people are to read. Spaces and punctuation stay, and only control
 * characters and a start that a spreadsheet would take for a formula become \xNN. */
void table_text(struct table *table, const char *name, struct slice text);

/* In CSV it reads 2020-04-30 21:38:56, which spreadsheets take for a date. */
void table_date(struct table *table, const char *name, int64_t time);

/* Lets the program's output go in the middle of a long list. */
void table_flush_if_large(struct table *table);

void table_end_row(struct table *table);

/* If stdout is a terminal, lines up the whole table of TSV that waits in the program's output. */
void table_align_output(void);
