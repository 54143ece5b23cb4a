#include "wire/results.h"

#include "base/io/escape.h"
#include "base/io/output.h"

#include <math.h>

constexpr size_t MOST_PAIRS_KEPT = 1 << 14;

const char *const results_cause_names[CAUSE_COUNT] = {"none", "hold", "export"};

void results_write_header(struct buffer *out, const struct results_writer *writer,
                          const struct pacing *pacing)
{
    const struct pair_query *query = &writer->query;
    lines_begin_header(out, RESULTS_LINES, pacing);
    if (query->tau != PAIRS_NO_TAU)
        buffer_printf(out, " tau=%.15g", query->tau);
    if (query->cosine > 0)
        buffer_printf(out, " cosine=%.15g", query->cosine);
    if (query->shared)
        lines_add_count(out, " shared=", query->shared);
    if (query->jaccard > 0)
        buffer_printf(out, " jaccard=%.15g", query->jaccard);
    if (query->reach)
        lines_add_count(out, " reach=", query->reach);
    if (query->list)
        lines_add_count(out, " list=", query->list);
    lines_add_origin(out, &writer->origin);
    buffer_add_byte(out, '\n');
}

/* From 0 to 1, to four places. */
static void add_fraction(struct buffer *out, double fraction)
{
    buffer_add_seconds(out, llround(fraction * 1e4) * 100);
}

static void add_name(struct buffer *out, struct notation notation, struct slice name)
{
    (notation.is_json ? escape_json : escape_word)(out, name);
}

static void begin_field(struct buffer *out, struct notation notation, const char *name)
{
    buffer_add_byte(out, notation.between);
    if (!notation.is_json)
        return;
    buffer_add_byte(out, '"');
    buffer_add_string(out, name);
    buffer_add_string(out, "\":");
}

static void add_client(struct buffer *out, struct notation notation, uint64_t key,
                       struct slice label)
{
    static struct buffer name;
    name.size = 0;
    client_format(&name, key, label);
    add_name(out, notation, buffer_slice(&name));
}

void results_add_wide_client(struct buffer *out, struct notation notation,
                             const struct wide_client *client)
{
    buffer_add_string(out, notation.is_json ? "{\"client\":" : "");
    add_client(out, notation, client->key, client->label);
    begin_field(out, notation, "servers");
    buffer_add_count(out, client->servers);
    begin_field(out, notation, "requests");
    buffer_add_count(out, client->requests);
    if (client->has_times) {
        begin_field(out, notation, "first");
        buffer_add_seconds(out, client->first);
        begin_field(out, notation, "last");
        buffer_add_seconds(out, client->last);
    }
    buffer_add_string(out, notation.is_json ? "}" : "");
}

void results_add_clients(struct buffer *out, struct notation notation,
                         const struct top_clients *clients)
{
    buffer_add_string(out, notation.is_json ? "[" : "");
    for (unsigned i = 0; i < clients->count; i++) {
        if (notation.is_json)
            buffer_add_string(out, i ? ",{\"client\":" : "{\"client\":");
        else
            buffer_add(out, notation.clients_alone ? ";" : "|", i || !notation.clients_alone);
        add_client(out, notation, clients->clients[i].key, clients->clients[i].label);
        begin_field(out, notation, "share");
        add_fraction(out, clients->clients[i].share);
        buffer_add_string(out, notation.is_json ? "}" : "");
    }
    buffer_add_string(out, notation.is_json ? "]" : "");
}

void results_add_servers(struct buffer *out, struct notation notation, const struct group *group)
{
    buffer_add_string(out, notation.is_json ? "[" : "");
    for (uint32_t i = 0; i < group->size; i++) {
        buffer_add(out, &notation.between, i > 0);
        add_name(out, notation, group->servers[i]);
    }
    buffer_add_string(out, notation.is_json ? "]" : "");
}

void results_add_figure(struct buffer *out, const struct listed_pair *pair,
                        const struct pair_figure *figure)
{
    const void *value = (const char *)pair + figure->offset;
    if (figure->is_fraction)
        add_fraction(out, *(const double *)value);
    else
        buffer_add_count(out, *(const uint64_t *)value);
}

void results_add_pair(struct buffer *out, struct notation notation, const struct listed_pair *pair)
{
    buffer_add_string(out, notation.is_json ? "{\"a\":" : "");
    add_name(out, notation, pair->a);
    begin_field(out, notation, "b");
    add_name(out, notation, pair->b);
    for (size_t i = 0; i < countof(pair_figures); i++) {
        begin_field(out, notation, pair_figures[i].name);
        if (pair_figures[i].needs_shared && !pair->shared)
            buffer_add_string(out, notation.is_json ? "null" : "-");
        else
            results_add_figure(out, pair, &pair_figures[i]);
    }
    if (notation.is_json)
        begin_field(out, notation, "clients");
    results_add_clients(out, notation, &pair->top_clients);
    buffer_add_string(out, notation.is_json ? "}" : "");
}

void results_add_lists(struct buffer *out, const struct findings *findings)
{
    const struct notation notation = {','};
    for (size_t i = 0; findings->group_count > 1 && i < findings->group_count; i++)
        lines_add_count(out, i ? "," : " group_pairs=", findings->groups[i].pairs);
    for (size_t i = 0; i < findings->group_count; i++) {
        buffer_add_string(out, " group=");
        results_add_servers(out, notation, &findings->groups[i]);
        results_add_clients(out, notation, &findings->groups[i].top_clients);
    }
    for (size_t i = 0; i < findings->wide_count; i++) {
        buffer_add_string(out, " reach=");
        results_add_wide_client(out, notation, &findings->wide[i]);
    }
}

static void add_listed(struct buffer *out, const struct results_writer *writer, size_t place)
{
    struct listed_pair pair = pairs_listed(writer->finder, place);
    buffer_add_string(out, " pair=");
    results_add_pair(out, (struct notation){','}, &pair);
}

void results_set_findings(struct results_writer *writer, struct pair_finder *finder,
                          const struct findings *findings)
{
    struct buffer *out = &writer->findings;
    out->size = 0;
    writer->finder = finder;
    writer->listed_count = findings->listed_count;
    lines_add_count(out, " servers=", findings->servers);
    if (pair_query_has_threshold(&writer->query)) {
        lines_add_count(out, " pairs=", findings->pairs);
        lines_add_count(out, " at_most=", findings->at_most);
        lines_add_count(out, " unsure=", findings->unsure);
    }
    if (findings->noise >= 0.5)
        lines_add_count(out, " noise=", (uint64_t)(findings->noise + 0.5));
    if (findings->cause)
        buffer_printf(out, " cause=%s", results_cause_names[findings->cause]);
    for (int i = 0; writer->query.list && i < QUANTILE_COUNT; i++)
        lines_add_count(out, i ? "," : " quantiles=", findings->quantiles[i]);
    if (writer->query.reach) {
        lines_add_count(out, " reached=", findings->reached);
        lines_add_count(out, " reach_unsure=", findings->reach_unsure);
    }
    results_add_lists(out, findings);
    for (size_t i = 0; i < findings->listed_count && i < MOST_PAIRS_KEPT; i++)
        add_listed(out, writer, i);
}

void results_write_slide(const struct results_writer *writer, const struct slide_line *line)
{
    lines_begin_slide(&output, line);
    buffer_add_slice(&output, buffer_slice(&writer->findings));
    for (size_t i = MOST_PAIRS_KEPT; i < writer->listed_count; i++) {
        add_listed(&output, writer, i);
        output_flush_if_large();
    }
    buffer_add_byte(&output, '\n');
}
