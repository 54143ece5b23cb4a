/* TSV and CSV: one row a report. Lists go in one cell each, with names escaped as words, which also
 * keeps a spreadsheet from taking one for a formula. */
#include "base/io/escape.h"
#include "columns.h"

static void add_top_clients(struct buffer *out, const struct top_clients *top_clients)
{
    for (unsigned i = 0; i < top_clients->count; i++) {
        buffer_add_byte(out, '|');
        escape_word(out, contributor_name(&top_clients->clients[i]));
        buffer_printf(out, " %g", top_clients->clients[i].share);
    }
}

static void add_group(struct buffer *out, const struct group *group)
{
    for (uint32_t i = 0; i < group->size; i++) {
        buffer_add_string(out, i ? " " : "");
        escape_word(out, group->servers[i]);
    }
    add_top_clients(out, &group->top_clients);
}

static void add_groups(struct buffer *out, const struct report *report)
{
    for (size_t i = 0; i < report->findings->group_count; i++) {
        buffer_add_string(out, i ? ";" : "");
        add_group(out, &report->findings->groups[i]);
    }
}

static void add_top(struct buffer *out, const struct report *report)
{
    for (size_t i = 0; i < report->findings->listed_count; i++) {
        const struct listed_pair *pair = &report->findings->listed[i];
        buffer_add_string(out, i ? ";" : "");
        escape_word(out, pair->a);
        buffer_add_byte(out, ' ');
        escape_word(out, pair->b);
        lines_add_count(out, " ", pair->similarity);
        lines_add_count(out, " ", pair->at_most);
        buffer_printf(out, " %g", pair->cosine);
        add_top_clients(out, &pair->top_clients);
    }
}

static void add_changes(struct buffer *out, const struct report *report)
{
    for (size_t i = 0; i < report->change_count; i++) {
        buffer_printf(out, "%s%s ", i ? ";" : "", change_name(report->changes[i].kind));
        add_group(out, report->changes[i].group);
    }
}

/* Some spreadsheets also split CSV at semicolons, so these cells are quoted. */
static void add_list(struct buffer *out, const struct report *report, char separator,
                     void (*add)(struct buffer *, const struct report *))
{
    buffer_add_string(out, separator == ',' ? ",\"" : "\t");
    size_t start = out->size;
    add(out, report);
    buffer_add_string(out, separator == ',' ? "\"" : out->size == start ? "-" : "");
}

static void write_header(struct buffer *out, const struct report *report, char separator)
{
    buffer_add_string(out, column_specs[0].name);
    for (enum column column = 1; column < COLUMN_COUNT; column++)
        if (column_is_shown(report, column))
            buffer_printf(out, "%c%s", separator, column_specs[column].name);
    if (report->query->list)
        buffer_printf(out, "%cgroups%ctop", separator, separator);
    if (report->shows_changes)
        buffer_printf(out, "%cchanges", separator);
    buffer_add_byte(out, '\n');
}

static void write_row(struct buffer *out, const struct report *report, char separator)
{
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        if (!column_is_shown(report, column))
            continue;
        if (column)
            buffer_add_byte(out, separator);
        if (!column_write(out, report, column) && separator == '\t')
            buffer_add_byte(out, '-');
    }
    if (report->query->list) {
        add_list(out, report, separator, add_groups);
        add_list(out, report, separator, add_top);
    }
    if (report->shows_changes)
        add_list(out, report, separator, add_changes);
    buffer_add_byte(out, '\n');
}

static void tsv_header(struct buffer *out, const struct report *report)
{
    write_header(out, report, '\t');
}

static void tsv_row(struct buffer *out, const struct report *report)
{
    write_row(out, report, '\t');
}

static void csv_header(struct buffer *out, const struct report *report)
{
    write_header(out, report, ',');
}

static void csv_row(struct buffer *out, const struct report *report)
{
    write_row(out, report, ',');
}

const struct report_format tsv_format = {tsv_header, tsv_row};
const struct report_format csv_format = {csv_header, csv_row};
