#include "base/io/table.h"

#include "base/io/escape.h"

constexpr int TABLE_WIDTH = 20;

/* Returns where the cell's text starts. */
static size_t begin_cell(struct sheet *sheet)
{
    if (sheet->style == SHEET_JSON)
        buffer_printf(sheet->out, "%c\"%s\":", sheet->next ? ',' : '{', sheet->names[sheet->next]);
    else if (sheet->next)
        buffer_add_byte(sheet->out, " \t,"[sheet->style]);
    return sheet->out->size;
}

static void end_cell(struct sheet *sheet, size_t start)
{
    size_t size = sheet->out->size - start;
    sheet->next = (sheet->next + 1) % sheet->column_count;
    if (!sheet->next)
        buffer_add_string(sheet->out, sheet->style == SHEET_JSON ? "}\n" : "\n");
    else if (sheet->style == SHEET_TABLE && size < TABLE_WIDTH)
        buffer_printf(sheet->out, "%*s", (int)(TABLE_WIDTH - size), "");
}

void sheet_header(struct sheet *sheet)
{
    for (unsigned i = 0; sheet->style != SHEET_JSON && i < sheet->column_count; i++) {
        size_t start = begin_cell(sheet);
        buffer_add_string(sheet->out, sheet->names[i]);
        end_cell(sheet, start);
    }
}

void sheet_count(struct sheet *sheet, uint64_t count)
{
    size_t start = begin_cell(sheet);
    buffer_add_count(sheet->out, count);
    end_cell(sheet, start);
}

void sheet_seconds(struct sheet *sheet, int64_t time)
{
    size_t start = begin_cell(sheet);
    buffer_add_seconds(sheet->out, time);
    end_cell(sheet, start);
}

void sheet_name(struct sheet *sheet, struct slice name)
{
    size_t start = begin_cell(sheet);
    (sheet->style == SHEET_JSON ? escape_json : escape_word)(sheet->out, name);
    end_cell(sheet, start);
}

void sheet_date(struct sheet *sheet, int64_t time)
{
    struct buffer *out = sheet->out;
    size_t start = begin_cell(sheet);
    const char *quote = sheet->style == SHEET_JSON ? "\"" : "";
    buffer_add_string(out, quote);
    buffer_add_date(out, time);
    buffer_add_string(out, quote);
    if (sheet->style == SHEET_CSV) {
        *(char *)memchr(out->data + start, 'T', out->size - start) = ' ';
        out->size--;
    }
    end_cell(sheet, start);
}
