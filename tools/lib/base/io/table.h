/* Rows that are written as they come, under fixed column names, in the style that the user chose.
 * Names from the input are JSON strings, and in the other styles are escaped as words. */
#pragma once

#include "base/containers/buffer.h"

/* After the table, in the order of TABLE_STYLES. */
enum table_style { TABLE_ALIGNED, TABLE_TSV, TABLE_CSV, TABLE_JSON };

#define TABLE_STYLES "tsv|csv|json"

constexpr int TABLE_COLUMNS = 8;

struct table {
    enum table_style style;
    struct buffer *out;
    const char *names[TABLE_COLUMNS];
    unsigned column_count, next;
};

static inline void table_add_column(struct table *table, const char *name)
{
    table->names[table->column_count++] = name;
}

void table_header(struct table *table);

/* Each fills the next cell. The last one of a row ends it. */
void table_count(struct table *table, uint64_t count);
void table_seconds(struct table *table, int64_t time);
void table_name(struct table *table, struct slice name);

/* In CSV it reads 2020-04-30 21:38:56, which spreadsheets take for a date. */
void table_date(struct table *table, int64_t time);
