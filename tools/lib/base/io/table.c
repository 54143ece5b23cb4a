#include "base/io/table.h"

#include "base/io/escape.h"
#include "base/io/output.h"
#include "base/number.h"

#include <unistd.h>

constexpr size_t USUAL_WIDTH = 20;
constexpr int MOST_ALIGNED_COLUMNS = 16;

bool table_begin_heading(struct table *table)
{
    return table->heading = table->style != TABLE_JSON;
}

/* Takes the open cell's text back, for a call to write it again in another form. */
static struct slice take_back(struct table *table)
{
    static struct buffer text;
    text.size = 0;
    buffer_add_slice(&text, slice_after(buffer_slice(table->out), table->cell_start));
    table->out->size = table->cell_start;
    return buffer_slice(&text);
}

static void end_cell(struct table *table)
{
    static const char *const absent[] = {"-", "-", "", "null"};
    struct buffer *out = table->out;
    if (table->heading) {
        out->size = table->cell_start;
        buffer_add_string(out, table->column.name);
    } else if (table->column.kind == CELL_LIST && table->style == TABLE_CSV) {
        buffer_add_byte(out, '"');
    } else if (out->size == table->cell_start) {
        buffer_add_string(out, absent[table->style]);
    } else if (table->column.kind == CELL_TEXT && table->style == TABLE_JSON) {
        escape_json(out, take_back(table));
    }
    if (table->style == TABLE_ALIGNED && table->column.width) {
        struct slice text = take_back(table);
        buffer_printf(out, "%*.*s", table->column.width, (int)text.size, text.data);
    }
}

struct buffer *table_cell(struct table *table, struct table_column column)
{
    struct buffer *out = table->out;
    if (table->in_row) {
        end_cell(table);
        size_t size = out->size - table->cell_start;
        if (table->style == TABLE_ALIGNED && !table->column.width && size < USUAL_WIDTH)
            buffer_printf(out, "%*s", (int)(USUAL_WIDTH - size), "");
        buffer_add_byte(out, " \t,,"[table->style]);
    }
    if (table->style == TABLE_JSON) {
        buffer_add_string(out, table->in_row ? "\"" : "{\"");
        buffer_add_string(out, column.name);
        buffer_add_string(out, "\":");
    }
    table->in_row = true;
    table->column = column;
    table->cell_start = out->size;
    buffer_add(out, "\"", column.kind == CELL_LIST && table->style == TABLE_CSV);
    return out;
}

void table_count(struct table *table, const char *name, uint64_t count)
{
    buffer_add_count(table_cell(table, (struct table_column){name}), count);
}

void table_name(struct table *table, const char *name, struct slice text)
{
    struct buffer *out = table_cell(table, (struct table_column){name});
    (table->style == TABLE_JSON ? escape_json : escape_word)(out, text);
}

void table_text(struct table *table, const char *name, struct slice text)
{
    if (table->style == TABLE_JSON) {
        table_name(table, name, text);
        return;
    }
    bool is_csv = table->style == TABLE_CSV;
    struct buffer *out =
        table_cell(table, (struct table_column){name, is_csv ? CELL_LIST : CELL_PLAIN});
    if (table->style != TABLE_ALIGNED && text.size > 1 &&
        strchr(is_csv ? "=+-@" : "=+-@\"", *text.data) && !number_parse_real(text, &(double){})) {
        buffer_printf(out, "\\x%02X", *text.data);
        text = slice_after(text, 1);
    }
    for (const char *quote; is_csv && (quote = memchr(text.data, '"', text.size));
         text = slice_between(quote + 1, slice_end(text))) {
        escape_shown(out, slice_between(text.data, quote));
        buffer_add_string(out, "\"\"");
    }
    escape_shown(out, text);
}

void table_date(struct table *table, const char *name, int64_t time)
{
    struct buffer *out = table_cell(table, (struct table_column){name, CELL_TEXT});
    buffer_add_date(out, time);
    if (table->style == TABLE_CSV) {
        *(char *)memchr(out->data + table->cell_start, 'T', out->size - table->cell_start) = ' ';
        out->size--;
    }
}

void table_flush_if_large(struct table *table)
{
    size_t size = output.size;
    output_flush_if_large();
    if (table->out == &output && output.size < size)
        table->cell_start = SIZE_MAX;
}

void table_end_row(struct table *table)
{
    end_cell(table);
    buffer_add_string(table->out, table->style == TABLE_JSON ? "}\n" : "\n");
    table->heading = table->in_row = false;
}

void table_align_output(void)
{
    if (!isatty(STDOUT_FILENO))
        return;
    struct slice text = take_back(&(struct table){.out = &output});
    size_t widths[MOST_ALIGNED_COLUMNS] = {};
    for (int printing = 0; printing < 2; printing++) {
        for (struct slice rest = text; rest.size;) {
            struct slice row = slice_cut(&rest, '\n');
            for (int column = 0; row.size && column < MOST_ALIGNED_COLUMNS; column++) {
                struct slice cell = slice_cut(&row, '\t');
                widths[column] = cell.size > widths[column] ? cell.size : widths[column];
                if (printing)
                    buffer_printf(&output, "%-*.*s%s", row.size ? (int)widths[column] : 0,
                                  (int)cell.size, cell.data, row.size ? "  " : "\n");
            }
        }
    }
}
