#include "page.h"

#include "base/io/escape.h"
#include "chart.h"
#include "heat_map.h"
#include "wire/prose.h"

constexpr size_t MOST_ROWS = 12;
constexpr uint32_t MOST_NAMES = 10;

static const char style[] = {
#embed "page.css"
    , 0};

struct page {
    struct buffer *out;
    struct digest *digest;
    struct whole_input *whole;    /* or null */
    struct results_reader *found; /* from that, or else from the digest */
    bool has_dates;

    struct buffer text; /* the only way onto the page for what came from the input */
    struct slice columns, later_columns;
};

bool page_read_whole_input(struct whole_input *whole, const char *path)
{
    struct slice fields;
    if (!results_open(&whole->results, path))
        return false;
    enum line_step step = lines_next(&whole->results.lines, &whole->line, &fields);
    if (step != LINE_FAILED &&
        (step != LINE_SLIDE || whole->results.lines.pacing.window != WINDOW_ALL))
        return error_set("%s is not from cms-overview --results", path);
    return step == LINE_SLIDE && results_parse(&whole->results, fields, whole->line.tail);
}

/* Puts the gathered text in an element. */
static void put(struct page *page, const char *start, const char *end)
{
    buffer_add_string(page->out, start);
    escape_markup(page->out, buffer_slice(&page->text));
    buffer_add_string(page->out, end);
    page->text.size = 0;
}

static void put_section(struct page *page, const char *title)
{
    buffer_printf(page->out, "<h2>%s</h2>\n", title);
    put(page, "<p>", "</p>\n");
}

/* A column whose name starts with # has numbers. */
static void begin_cell(struct page *page, const char *element)
{
    if (!page->later_columns.size) {
        page->later_columns = page->columns;
        buffer_add_string(page->out, "\n<tr>");
    }
    struct slice name = slice_cut(&page->later_columns, '|');
    bool is_number = name.data[0] == '#';
    name = slice_after(name, is_number);
    buffer_printf(page->out, "<%s%s data-name=\"%.*s\">", element, is_number ? " class=number" : "",
                  SLICE_SHOWN(name));
    if (strcmp(element, "th") == 0)
        buffer_add_slice(page->out, name);
}

static void begin_table(struct page *page, const char *columns)
{
    page->columns = slice_of(columns);
    buffer_add_string(page->out, "<table><thead>");
    do
        begin_cell(page, "th");
    while (page->later_columns.size);
    buffer_add_string(page->out, "<tbody>");
}

static void put_cell(struct page *page)
{
    begin_cell(page, "td");
    put(page, "", "</td>");
}

static void put_count(struct page *page, uint64_t count)
{
    prose_count(&page->text, count);
    put_cell(page);
}

static void put_group(struct page *page, const struct group *group)
{
    prose_group(&page->text, &(struct group){group->size, group->servers}, MOST_NAMES);
    put_cell(page);
    prose_top_clients(&page->text, &group->top_clients);
    put_cell(page);
}

static void put_figure(struct page *page, const char *name, uint64_t count)
{
    buffer_printf(page->out, "<div><dt>%s<dd>", name);
    prose_count(page->out, count);
    buffer_add_string(page->out, "</div>");
}

static void write_head(struct page *page)
{
    const struct digest *digest = page->digest;
    const struct report *last = &digest->last;
    buffer_printf(page->out,
                  "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                  "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
                  "<title>Servers that share their clients</title>\n<style>\n%s</style>\n"
                  "<h1>Servers that share their clients</h1>\n",
                  style);
    const struct slide_line *line = page->whole ? &page->whole->line : &last->line;
    int64_t end = page->has_dates ? line->slide.time : last->elapsed;
    int64_t span = page->has_dates && line->span ? line->span : last->elapsed;
    if (span) {
        prose_period(&page->text, end - span, end, page->has_dates);
        buffer_add_string(&page->text, page->has_dates ? " UTC. " : ". ");
    }
    buffer_add_string(&page->text, PAIR_SIMILARITY_HELP);
    put(page, "<p>", "</p>\n<dl>");
    put_figure(page, "requests", last->line.slide.updates);
    put_figure(page, page->whole ? "servers" : "servers in a window",
               page->whole ? page->found->findings.servers : digest->most_servers);
    if (pair_query_has_threshold(last->query)) {
        put_figure(page, "pairs at the peak", digest->series.highest);
        put_figure(page, "incidents", digest->incident_count);
    }
    if (digest->most_unsure)
        put_figure(page, "unsure, at worst", digest->most_unsure);
    if (last->line.slide.late + last->line.slide.left_out)
        put_figure(page, "requests late or left out",
                   last->line.slide.late + last->line.slide.left_out);
    buffer_add_string(page->out, "</dl>\n");
}

static void write_time(struct page *page)
{
    const struct series *series = &page->digest->series;
    const struct report *last = &page->digest->last;
    if (series->count < 2)
        return;
    buffer_printf(page->out, "<h2>%s over time</h2>\n", series_name(last->query));
    buffer_add_string(&page->text, "In a window of ");
    prose_duration(&page->text, last->pacing->window);
    buffer_add_string(&page->text, pair_query_has_threshold(last->query) ? ", at " : "");
    prose_threshold(&page->text, last->query);
    buffer_add_string(&page->text, ". Each bar is the highest report in ");
    prose_duration(&page->text, series->step);
    if (series->highest) {
        buffer_add_string(&page->text, ", and the peak was at ");
        prose_time(&page->text, series->highest_at, page->has_dates);
    }
    put(page, "<p>", ".</p>\n");
    chart_write(page->out, series, CHART_HIGHEST, page->has_dates);
    chart_write(page->out, series, CHART_ROWS, page->has_dates);
}

static void write_incidents(struct page *page)
{
    const struct digest *digest = page->digest;
    if (!pair_query_has_threshold(digest->last.query))
        return;
    buffer_add_string(&page->text,
                      digest->incident_count
                          ? "Each time that a group of servers was connected by pairs that reached "
                          : "No pair reached ");
    prose_threshold(&page->text, digest->last.query);
    buffer_add_byte(&page->text, '.');
    if (digest->incidents.count < digest->incident_count)
        buffer_printf(&page->text, " These are the %zu with the highest peaks.",
                      digest->incidents.count);
    put_section(page, "Incidents");
    if (!digest->incident_count)
        return;
    begin_table(page, "when|#peak pairs|group|clients");
    ARRAY_EACH (incident, &digest->incidents) {
        prose_period(&page->text, incident->start, incident->end, page->has_dates);
        put_cell(page);
        put_count(page, incident->peak);
        put_group(page, (struct group[]){incident_group(incident)});
    }
    buffer_add_string(page->out, "</table>\n");
}

static void write_pairs(struct page *page)
{
    bool has_any = results_first_pair(page->found);
    buffer_add_string(&page->text, !has_any && !page->digest->last.query->list
                                       ? "Give cms-pairs --list to name them."
                                   : !has_any ? "There are none."
                                   : page->whole
                                       ? "Over the whole input."
                                       : "Each in the window where it was at its strongest.");
    put_section(page, "Strongest pairs");
    if (!has_any)
        return;
    begin_table(page, "pair|#similarity|#cosine|#shared|#jaccard|clients");
    size_t count = 0;
    RESULTS_EACH_PAIR (pair, page->found) {
        if (count++ == MOST_ROWS)
            break;
        escape_shown(&page->text, pair->a);
        buffer_add_string(&page->text, " ~ ");
        escape_shown(&page->text, pair->b);
        put_cell(page);
        put_count(page, pair->similarity);
        buffer_printf(&page->text, "%.2f", pair->cosine);
        put_cell(page);
        if (pair->shared)
            prose_count(&page->text, pair->shared);
        put_cell(page);
        if (pair->shared)
            buffer_printf(&page->text, "%.2f", pair->jaccard);
        put_cell(page);
        prose_top_clients(&page->text, &pair->top_clients);
        put_cell(page);
    }
    buffer_add_string(page->out, "</table>\n");
}

static void write_groups(struct page *page)
{
    const struct findings *groups = &page->digest->whole.findings;
    if (groups->group_count) {
        buffer_add_string(&page->text, "Servers that were in an incident together.");
    } else if ((groups = &page->found->findings)->group_count) {
        buffer_add_string(&page->text, "Servers connected by pairs that reach ");
        prose_threshold(&page->text, &page->found->query);
        buffer_add_string(&page->text, " over the whole input.");
    }
    if (groups->group_count > MOST_ROWS)
        buffer_printf(&page->text, " These are the largest of %zu.", groups->group_count);
    if (groups->group_count) {
        put_section(page, "Groups");
        begin_table(page, "group|clients");
        for (size_t i = 0; i < groups->group_count && i < MOST_ROWS; i++)
            put_group(page, &groups->groups[i]);
        buffer_add_string(page->out, "</table>\n");
    }
    if (!results_first_pair(page->found))
        return;
    buffer_add_string(page->out, "<h2>Server by server</h2>\n");
    heat_map_write(page->out, page->found, groups);
}

static void write_clients(struct page *page)
{
    const struct findings *findings = &page->found->findings;
    if (!findings->wide_count)
        return;
    buffer_add_string(&page->text, page->whole ? "Over the whole input."
                                               : "Each in the window where it reached the most.");
    if (findings->reach_unsure)
        buffer_add_string(&page->text,
                          " It had too many clients to hold, so light ones may be missing.");
    put_section(page, "Clients that reached the most servers");
    bool has_times = page->has_dates && findings->wide->has_times;
    begin_table(page, has_times ? "client|#servers|#requests|seen" : "client|#servers|#requests");
    for (const struct wide_client *client = findings->wide;
         client < findings->wide + findings->wide_count && client < findings->wide + MOST_ROWS;
         client++) {
        prose_client(&page->text, client->key, client->label);
        put_cell(page);
        put_count(page, client->servers);
        put_count(page, client->requests);
        if (has_times) {
            prose_period(&page->text, client->first, client->last, true);
            put_cell(page);
        }
    }
    buffer_add_string(page->out, "</table>\n");
}

void page_write(struct buffer *out, struct digest *digest, struct whole_input *whole)
{
    struct page page = {out, digest, whole, whole ? &whole->results : &digest->whole,
                        report_has_dates(&digest->last)};
    write_head(&page);
    write_time(&page);
    write_pairs(&page);
    write_clients(&page);
    write_groups(&page);
    write_incidents(&page);
    buffer_add_string(out, "</html>\n");
    buffer_free(&page.text);
}
