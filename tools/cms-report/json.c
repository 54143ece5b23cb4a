/* JSON Lines: one object a report. */
#include "base/io/escape.h"
#include "columns.h"

static void add_top_clients(struct buffer *out, const struct top_clients *top_clients)
{
    buffer_add_byte(out, '[');
    for (unsigned i = 0; i < top_clients->count; i++) {
        buffer_add_string(out, i ? ",{\"client\":" : "{\"client\":");
        escape_json(out, contributor_name(&top_clients->clients[i]));
        buffer_printf(out, ",\"share\":%g}", top_clients->clients[i].share);
    }
    buffer_add_byte(out, ']');
}

static void add_servers(struct buffer *out, const struct group *group)
{
    for (uint32_t i = 0; i < group->size; i++) {
        buffer_add_byte(out, i ? ',' : '[');
        escape_json(out, group->servers[i]);
    }
    buffer_add_byte(out, ']');
}

static void add_top(struct buffer *out, const struct findings *findings)
{
    buffer_add_string(out, ",\"top\":[");
    for (size_t i = 0; i < findings->listed_count; i++) {
        const struct listed_pair *pair = &findings->listed[i];
        buffer_add_string(out, i ? ",{\"a\":" : "{\"a\":");
        escape_json(out, pair->a);
        buffer_add_string(out, ",\"b\":");
        escape_json(out, pair->b);
        lines_add_count(out, ",\"similarity\":", pair->similarity);
        lines_add_count(out, ",\"at_most\":", pair->at_most);
        buffer_printf(out, ",\"cosine\":%g,\"clients\":", pair->cosine);
        add_top_clients(out, &pair->top_clients);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

static void add_groups(struct buffer *out, const struct findings *findings)
{
    buffer_add_string(out, ",\"groups\":[");
    for (size_t i = 0; i < findings->group_count; i++) {
        buffer_add_string(out, i ? "," : "");
        add_servers(out, &findings->groups[i]);
    }
    buffer_add_string(out, "],\"group_clients\":[");
    for (size_t i = 0; i < findings->group_count; i++) {
        buffer_add_string(out, i ? "," : "");
        add_top_clients(out, &findings->groups[i].top_clients);
    }
    buffer_add_byte(out, ']');
}

static void add_changes(struct buffer *out, const struct report *report)
{
    buffer_add_string(out, ",\"changes\":[");
    for (size_t i = 0; i < report->change_count; i++) {
        buffer_printf(out, "%s{\"change\":\"%s\",\"servers\":", i ? "," : "",
                      change_name(report->changes[i].kind));
        add_servers(out, report->changes[i].group);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

static void write_object(struct buffer *out, const struct report *report)
{
    static struct buffer cell;
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        if (!column_is_shown(report, column))
            continue;
        buffer_add_string(out, column ? ",\"" : "{\"");
        buffer_add_string(out, column_specs[column].name);
        buffer_add_string(out, "\":");
        cell.size = 0;
        if (!column_write(&cell, report, column))
            buffer_add_string(out, "null");
        else if (column == COLUMN_TIME || column == COLUMN_MISSING)
            escape_json(out, buffer_slice(&cell));
        else
            buffer_add_slice(out, buffer_slice(&cell));
    }
    add_top(out, report->findings);
    add_groups(out, report->findings);
    if (report->shows_changes)
        add_changes(out, report);
    buffer_add_string(out, "}\n");
}

const struct report_format json_format = {nullptr, write_object};
