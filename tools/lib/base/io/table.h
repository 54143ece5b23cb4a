/* Rows that are written as they come, under fixed column names, in the style that the user chose.
 * Names from the input are JSON strings, and in the other styles are escaped as words. */
#pragma once

#include "base/containers/buffer.h"

/* After the table, in the order of SHEET_STYLES. */
enum sheet_style { SHEET_TABLE, SHEET_TSV, SHEET_CSV, SHEET_JSON };

#define SHEET_STYLES "tsv|csv|json"

constexpr int SHEET_COLUMNS = 8;

struct sheet {
    enum sheet_style style;
    struct buffer *out;
    const char *names[SHEET_COLUMNS];
    unsigned column_count, next;
};

static inline void sheet_add_column(struct sheet *sheet, const char *name)
{
    sheet->names[sheet->column_count++] = name;
}

void sheet_header(struct sheet *sheet);

/* Each fills the next cell. The last one of a row ends it. */
void sheet_count(struct sheet *sheet, uint64_t count);
void sheet_seconds(struct sheet *sheet, int64_t time);
void sheet_name(struct sheet *sheet, struct slice name);

/* In CSV it reads 2020-04-30 21:38:56, which spreadsheets take for a date. */
void sheet_date(struct sheet *sheet, int64_t time);
