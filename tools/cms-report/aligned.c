/* Aligned columns for people, with groups and pairs on lines of their own below each report. */
#include "base/io/escape.h"
#include "columns.h"
#include "wire/prose.h"

constexpr int MOST_NAMES = 12;

/* These are nearly always empty, so they appear as remarks and only when they are not. */
static bool is_remark(enum column column)
{
    return column == COLUMN_LEFT_OUT || column == COLUMN_LATE || column == COLUMN_SKIPPED ||
           column == COLUMN_MISSING;
}

static void write_figures(struct table *table, const struct report *report)
{
    struct buffer *out = table->out;
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        if (column_is_shown(report, column) && !is_remark(column))
            column_write(table_cell(table, column_specs[column]), report, column);
    table_end_row(table);
    out->size--; /* remarks go on the same line */
    if (report->line.slide.left_out)
        lines_add_count(out, "  rows left out: ", report->line.slide.left_out);
    if (report->line.slide.late)
        lines_add_count(out, "  late rows: ", report->line.slide.late);
    if (report->line.skipped)
        lines_add_count(out, "  skipped slides: ", report->line.skipped);
    if (report->line.missing.size) {
        buffer_add_string(out, "  missing: ");
        column_write(out, report, COLUMN_MISSING);
    }
    buffer_add_byte(out, '\n');
}

static void write_pair(struct buffer *out, const struct listed_pair *pair)
{
    buffer_add_string(out, "    pair ");
    escape_shown(out, pair->a);
    buffer_add_string(out, " ~ ");
    escape_shown(out, pair->b);
    lines_add_count(out, "  similarity ", pair->similarity);
    lines_add_count(out, " (at most ", pair->at_most);
    buffer_printf(out, ")  cosine %.2f", pair->cosine);
    if (pair->shared) {
        lines_add_count(out, "  shared ", pair->shared);
        buffer_printf(out, "  jaccard %.2f", pair->jaccard);
    }
    buffer_add_string(out, pair->top_clients.count ? "  by " : "");
    prose_top_clients(out, &pair->top_clients);
    buffer_add_byte(out, '\n');
}

static void write_wide_client(struct buffer *out, const struct wide_client *client)
{
    buffer_add_string(out, "    client ");
    prose_client(out, client->key, client->label);
    lines_add_count(out, "  servers ", client->servers);
    lines_add_count(out, "  requests ", client->requests);
    buffer_add_byte(out, '\n');
}

void aligned_write(struct table *table, const struct report *report)
{
    struct buffer *out = table->out;
    const struct findings *findings = report->findings;
    write_figures(table, report);
    for (size_t i = 0; i < report->change_count; i++) {
        buffer_printf(out, "    group %s, ", change_name(report->changes[i].kind));
        prose_group(out, report->changes[i].group, UINT32_MAX);
        buffer_add_byte(out, '\n');
    }
    size_t groups = report->query->list && !report->shows_changes ? findings->group_count : 0;
    size_t shown = pair_query_shown(report->query, groups);
    for (size_t i = 0; i < shown; i++) {
        buffer_add_string(out, "    group of ");
        prose_group(out, &findings->groups[i], MOST_NAMES);
        buffer_add_byte(out, '\n');
    }
    if (shown < groups) {
        buffer_add_string(out, "    and ");
        prose_counted(out, groups - shown, "more group");
        buffer_add_byte(out, '\n');
    }
    RESULTS_EACH_PAIR (pair, report->results) {
        write_pair(out, pair);
        table_flush_if_large(table);
    }
    for (size_t i = 0; i < findings->wide_count; i++)
        write_wide_client(out, &findings->wide[i]);
}
