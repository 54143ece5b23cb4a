/* Prometheus's text format, for node_exporter's textfile collector. */
#include "columns.h"
#include "quoted.h"
#include "wire/results.h"

static const struct metric {
    enum column column;
    const char *name, *type, *help;
} metrics[] = {
    {COLUMN_UPDATES, "cms_updates_total", "counter", "Rows processed."},
    {COLUMN_PAIRS, "cms_pairs", "gauge", "Pairs of servers over the threshold."},
    {COLUMN_SECONDS, "cms_stream_seconds", "gauge", "Stream time since the start."},
    {COLUMN_AT_MOST, "cms_pairs_at_most", "gauge", "The textbook count, which misses no pair."},
    {COLUMN_SERVERS, "cms_servers", "gauge", "Servers in the window."},
    {COLUMN_NOISE, "cms_noise", "gauge", "Typical error of an estimated similarity."},
    {COLUMN_UNSURE, "cms_pairs_unsure", "gauge", "How far the true count may be from cms_pairs."},
    {COLUMN_LEFT_OUT, "cms_left_out_rows_total", "counter", "Rows of servers that were too many."},
    {COLUMN_LATE, "cms_late_rows_total", "counter", "Rows that came too late for the window."},
    {COLUMN_SKIPPED, "cms_skipped_slides_total", "counter", "Slides that a slow reader missed."},
    {COLUMN_REACHED, "cms_reaching_clients", "gauge", "Clients that have the reach."},
    {COLUMN_REACH_UNSURE, "cms_reaching_clients_unsure", "gauge", "How many more may have it."},
    {COLUMN_P50, "cms_similarity_p50", "gauge", "Median similarity of all pairs."},
    {COLUMN_P90, "cms_similarity_p90", "gauge", "90th percentile of similarity."},
    {COLUMN_P99, "cms_similarity_p99", "gauge", "99th percentile of similarity."},
    {COLUMN_MAX, "cms_similarity_max", "gauge", "Greatest similarity."},
};

static void describe(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* Leaves the labels open. */
static void begin_pair(struct buffer *out, const char *name, const struct listed_pair *pair)
{
    buffer_printf(out, "%s{a=", name);
    quoted_add(out, pair->a, false);
    buffer_add_string(out, ",b=");
    quoted_add(out, pair->b, false);
}

static void write_pairs(struct buffer *out, struct results_reader *results)
{
    static const struct {
        const char *name, *help;
        const struct pair_figure *figure;
    } series[] = {
        {"cms_pair_similarity", "Similarity of a listed pair.", &pair_figures[0]},
        {"cms_pair_cosine", "Cosine of a listed pair.", &pair_figures[2]},
        {"cms_pair_shared_clients", "Clients that a listed pair has in common.", &pair_figures[3]},
        {"cms_pair_jaccard", "Jaccard index of a listed pair.", &pair_figures[4]},
    };
    for (size_t i = 0; i < countof(series); i++) {
        describe(out, series[i].name, "gauge", series[i].help);
        RESULTS_EACH_PAIR (pair, results) {
            if (series[i].figure->needs_shared && !pair->shared)
                continue;
            begin_pair(out, series[i].name, pair);
            buffer_add_string(out, "} ");
            results_add_figure(out, pair, series[i].figure);
            buffer_add_byte(out, '\n');
        }
    }
    describe(out, "cms_pair_client_ratio", "gauge", "A client's share of a pair's similarity.");
    RESULTS_EACH_PAIR (pair, results) {
        for (unsigned j = 0; j < pair->top_clients.count; j++) {
            begin_pair(out, "cms_pair_client_ratio", pair);
            buffer_add_string(out, ",client=");
            quoted_add(out, contributor_name(&pair->top_clients.clients[j]), false);
            buffer_printf(out, "} %g\n", pair->top_clients.clients[j].share);
        }
    }
}

static void write_wide_clients(struct buffer *out, const struct findings *findings)
{
    describe(out, "cms_client_servers", "gauge", "Servers that a listed client reached.");
    for (size_t i = 0; i < findings->wide_count; i++) {
        buffer_add_string(out, "cms_client_servers{client=");
        quoted_add(out, slice_after(findings->wide[i].label, 1), false);
        lines_add_count(out, "} ", findings->wide[i].servers);
        buffer_add_byte(out, '\n');
    }
}

static void write_groups(struct buffer *out, const struct group *groups, size_t count)
{
    describe(out, "cms_groups", "gauge", "Connected groups of servers over the threshold.");
    buffer_printf(out, "cms_groups %zu\n", count);
    describe(out, "cms_server_group_size", "gauge", "Size of the group that a server is in.");
    for (size_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < groups[i].size; j++) {
            buffer_add_string(out, "cms_server_group_size{server=");
            quoted_add(out, groups[i].servers[j], false);
            buffer_add_string(out, ",group=");
            quoted_add(out, groups[i].servers[0], false);
            buffer_printf(out, "} %u\n", groups[i].size);
        }
    }
}

/* A replay has its own times, and prints the same on every run. */
static void write_health(struct buffer *out, const struct report *report)
{
    bool is_present = report->is_watched || report->pacing->clock == STREAM_ARRIVAL;
    int64_t now = is_present ? time_round_down(clock_read(CLOCK_REALTIME), MILLISECOND)
                             : report->line.slide.time;
    describe(out, "cms_last_report_timestamp_seconds", "gauge", "When this was written.");
    buffer_add_string(out, "cms_last_report_timestamp_seconds ");
    buffer_add_seconds(out, now);
    buffer_add_byte(out, '\n');
    describe(out, "cms_last_row_timestamp_seconds", "gauge",
             "The end of the last slide that had a row.");
    buffer_add_string(out, "cms_last_row_timestamp_seconds ");
    buffer_add_seconds(out,
                       (report_has_dates(report) ? report->line.slide.time : now) - report->idle);
    buffer_add_byte(out, '\n');
    describe(out, "cms_bad_rows_total", "counter", "Lines that could not be read.");
    lines_add_count(out, "cms_bad_rows_total ", report->line.bad);
    buffer_add_byte(out, '\n');
}

/* Inputs may share a name. */
static void write_missing(struct buffer *out, struct slice list)
{
    struct names written = {};
    describe(out, "cms_input_missing", "gauge", "Set for each merged input that is silent.");
    while (list.size) {
        struct slice name = slice_cut(&list, ',');
        uint32_t count = written.count;
        if (names_add(&written, name) < count)
            continue;
        buffer_add_string(out, "cms_input_missing{input=");
        quoted_add(out, name, false);
        buffer_add_string(out, "} 1\n");
    }
    names_free(&written);
}

void prom_write(struct buffer *out, const struct report *report)
{
    for (const struct metric *metric = metrics; metric < metrics + countof(metrics); metric++) {
        size_t start = out->size;
        describe(out, metric->name, metric->type, metric->help);
        buffer_printf(out, "%s ", metric->name);
        if (column_is_shown(report, metric->column) && column_write(out, report, metric->column))
            buffer_add_byte(out, '\n');
        else
            out->size = start;
    }
    write_health(out, report);
    if (report->pacing->merged)
        write_missing(out, report->line.missing);
    if (pair_query_has_threshold(report->query))
        write_groups(out, report->findings->groups, report->findings->group_count);
    if (report->query->list)
        write_pairs(out, report->results);
    if (report->query->reach)
        write_wide_clients(out, report->findings);
}
