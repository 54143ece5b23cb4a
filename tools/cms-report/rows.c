/* TSV, CSV and JSON Lines: one row a report. In the first two a list is one cell, with names
 * escaped as words, which also keeps a spreadsheet from taking one for a formula. */
#include "columns.h"
#include "wire/results.h"

typedef void item_writer(struct buffer *out, struct notation notation, const struct report *report,
                         size_t index);

static void add_wide_client(struct buffer *out, struct notation notation,
                            const struct report *report, size_t index)
{
    results_add_wide_client(out, notation, &report->findings->wide[index]);
}

static void add_group_clients(struct buffer *out, struct notation notation,
                              const struct report *report, size_t index)
{
    results_add_clients(out, notation, &report->findings->groups[index].top_clients);
}

static void add_group(struct buffer *out, struct notation notation, const struct report *report,
                      size_t index)
{
    results_add_servers(out, notation, &report->findings->groups[index]);
    if (!notation.is_json)
        add_group_clients(out, notation, report, index);
}

static void add_change(struct buffer *out, struct notation notation, const struct report *report,
                       size_t index)
{
    const struct change *change = &report->changes[index];
    buffer_printf(out, notation.is_json ? "{\"change\":\"%s\",\"servers\":" : "%s ",
                  change_name(change->kind));
    results_add_servers(out, notation, change->group);
    if (notation.is_json)
        buffer_add_byte(out, '}');
    else
        results_add_clients(out, notation, &change->group->top_clients);
}

static void add_list(struct table *table, const struct report *report, const char *name,
                     item_writer *add, size_t count)
{
    bool is_json = table->style == TABLE_JSON;
    struct buffer *out = table_cell(table, (struct table_column){name, CELL_LIST});
    buffer_add(out, "[", is_json);
    for (size_t i = 0; i < count; i++) {
        buffer_add(out, is_json ? "," : ";", i > 0);
        add(out, results_notation_in(table->style), report, i);
    }
    buffer_add(out, "]", is_json);
}

static void add_pairs(struct table *table, const struct report *report)
{
    bool is_json = table->style == TABLE_JSON;
    struct buffer *out = table_cell(table, (struct table_column){"top", CELL_LIST});
    buffer_add(out, "[", is_json);
    size_t count = 0;
    RESULTS_EACH_PAIR (pair, report->results) {
        buffer_add(out, is_json ? "," : ";", count++ > 0);
        results_add_pair(out, results_notation_in(table->style), pair);
        table_flush_if_large(table);
    }
    buffer_add(out, "]", is_json);
}

void rows_write(struct table *table, const struct report *report)
{
    const struct findings *findings = report->findings;
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        if (column_is_shown(report, column) &&
            (column != COLUMN_LEFT_OUT || table->style == TABLE_JSON))
            column_write(table_cell(table, column_specs[column]), report, column);
    size_t groups = pair_query_shown(report->query, findings->group_count);
    if (table->style == TABLE_JSON) {
        add_pairs(table, report);
        add_list(table, report, "groups", add_group, groups);
        add_list(table, report, "group_clients", add_group_clients, groups);
    } else if (report->query->list) {
        add_list(table, report, "groups", add_group, groups);
        add_pairs(table, report);
    }
    if (report->query->reach)
        add_list(table, report, "reach", add_wide_client, findings->wide_count);
    if (report->shows_changes)
        add_list(table, report, "changes", add_change, report->change_count);
    table_end_row(table);
}
