#include "base/io/table.h"

#include "base/io/escape.h"

constexpr int TABLE_WIDTH = 20;

/* Returns where the cell's text starts. */
static size_t begin_cell(struct table *table)
{
    if (table->style == TABLE_JSON)
        buffer_printf(table->out, "%c\"%s\":", table->next ? ',' : '{', table->names[table->next]);
    else if (table->next)
        buffer_add_byte(table->out, " \t,"[table->style]);
    return table->out->size;
}

static void end_cell(struct table *table, size_t start)
{
    size_t size = table->out->size - start;
    table->next = (table->next + 1) % table->column_count;
    if (!table->next)
        buffer_add_string(table->out, table->style == TABLE_JSON ? "}\n" : "\n");
    else if (table->style == TABLE_ALIGNED && size < TABLE_WIDTH)
        buffer_printf(table->out, "%*s", (int)(TABLE_WIDTH - size), "");
}

void table_header(struct table *table)
{
    for (unsigned i = 0; table->style != TABLE_JSON && i < table->column_count; i++) {
        size_t start = begin_cell(table);
        buffer_add_string(table->out, table->names[i]);
        end_cell(table, start);
    }
}

void table_count(struct table *table, uint64_t count)
{
    size_t start = begin_cell(table);
    buffer_add_count(table->out, count);
    end_cell(table, start);
}

void table_seconds(struct table *table, int64_t time)
{
    size_t start = begin_cell(table);
    buffer_add_seconds(table->out, time);
    end_cell(table, start);
}

void table_name(struct table *table, struct slice name)
{
    size_t start = begin_cell(table);
    (table->style == TABLE_JSON ? escape_json : escape_word)(table->out, name);
    end_cell(table, start);
}

void table_date(struct table *table, int64_t time)
{
    struct buffer *out = table->out;
    size_t start = begin_cell(table);
    const char *quote = table->style == TABLE_JSON ? "\"" : "";
    buffer_add_string(out, quote);
    buffer_add_date(out, time);
    buffer_add_string(out, quote);
    if (table->style == TABLE_CSV) {
        *(char *)memchr(out->data + start, 'T', out->size - start) = ' ';
        out->size--;
    }
    end_cell(table, start);
}
