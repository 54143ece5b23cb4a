#include "wire/results.h"

#include "base/io/escape.h"
#include "base/number.h"

#include <math.h>

static const char kind[] = "cms-results";
static const char *const cause_names[CAUSE_COUNT] = {"none", "hold", "export"};

void results_write_header(struct buffer *out, const struct results_writer *writer,
                          const struct pacing *pacing)
{
    const struct pair_query *query = &writer->query;
    lines_begin_header(out, kind, pacing);
    if (query->tau != PAIRS_NO_TAU)
        buffer_printf(out, " tau=%.15g", query->tau);
    if (query->cosine > 0)
        buffer_printf(out, " cosine=%.15g", query->cosine);
    if (query->list)
        lines_add_count(out, " list=", query->list);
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
    if (notation.is_json)
        buffer_printf(out, "\"%s\":", name);
}

void results_add_clients(struct buffer *out, struct notation notation,
                         const struct top_clients *clients)
{
    static struct buffer name;
    buffer_add_string(out, notation.is_json ? "[" : "");
    for (unsigned i = 0; i < clients->count; i++) {
        name.size = 0;
        client_format(&name, clients->clients[i].key, clients->clients[i].label);
        buffer_add_string(out, !notation.is_json ? "|" : i ? ",{\"client\":" : "{\"client\":");
        add_name(out, notation, buffer_slice(&name));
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

void results_add_pair(struct buffer *out, struct notation notation, const struct listed_pair *pair)
{
    buffer_add_string(out, notation.is_json ? "{\"a\":" : "");
    add_name(out, notation, pair->a);
    begin_field(out, notation, "b");
    add_name(out, notation, pair->b);
    for (size_t i = 0; i < countof(pair_figures); i++) {
        const void *value = (const char *)pair + pair_figures[i].offset;
        begin_field(out, notation, pair_figures[i].name);
        if (pair_figures[i].is_fraction)
            add_fraction(out, *(const double *)value);
        else
            buffer_add_count(out, *(const uint64_t *)value);
    }
    if (notation.is_json)
        begin_field(out, notation, "clients");
    results_add_clients(out, notation, &pair->top_clients);
    buffer_add_string(out, notation.is_json ? "}" : "");
}

void results_set_findings(struct results_writer *writer, const struct findings *findings)
{
    struct buffer *out = &writer->findings;
    out->size = 0;
    lines_add_count(out, " servers=", findings->servers);
    if (pair_query_has_threshold(&writer->query)) {
        lines_add_count(out, " pairs=", findings->pairs);
        lines_add_count(out, " at_most=", findings->at_most);
        lines_add_count(out, " unsure=", findings->unsure);
    }
    if (findings->noise >= 0.5)
        lines_add_count(out, " noise=", (uint64_t)(findings->noise + 0.5));
    if (findings->cause)
        buffer_printf(out, " cause=%s", cause_names[findings->cause]);
    for (int i = 0; writer->query.list && i < QUANTILE_COUNT; i++)
        lines_add_count(out, i ? "," : " quantiles=", findings->quantiles[i]);
    const struct notation notation = {','};
    for (size_t i = 0; i < findings->group_count; i++) {
        buffer_add_string(out, " group=");
        results_add_servers(out, notation, &findings->groups[i]);
        results_add_clients(out, notation, &findings->groups[i].top_clients);
    }
    for (size_t i = 0; i < findings->listed_count; i++) {
        buffer_add_string(out, " pair=");
        results_add_pair(out, notation, &findings->listed[i]);
    }
    buffer_add_byte(out, '\n');
}

void results_write_slide(struct buffer *out, const struct results_writer *writer,
                         const struct slide_line *line)
{
    lines_begin_slide(out, line);
    buffer_add_slice(out, buffer_slice(&writer->findings));
}

bool results_open(struct results_reader *reader, const char *path)
{
    *reader = (struct results_reader){.query.tau = PAIRS_NO_TAU};
    struct slice fields;
    if (!lines_open(&reader->lines, path, kind, "cms-pairs", &fields))
        return false;
    struct slice tau = lines_field(fields, "tau");
    struct slice cosine = lines_field(fields, "cosine");
    struct slice list = lines_field(fields, "list");
    return ((!tau.size || number_parse_real(tau, &reader->query.tau)) &&
            (!cosine.size || number_parse_real(cosine, &reader->query.cosine)) &&
            (!list.size || number_parse_count(list, &reader->query.list))) ||
           lines_malformed(&reader->lines, "tau, cosine and list are numbers");
}

/* The room was reserved beforehand, so earlier names do not move. */
static struct slice take_name(struct results_reader *reader, struct slice *list)
{
    struct buffer *names = &reader->names;
    struct slice name = escape_undo_word(slice_cut(list, ','), names->data + names->size);
    names->size += name.size;
    return name;
}

static bool parse_fraction(struct slice text, double *fraction)
{
    int64_t millionths;
    if (!number_parse_scaled(text, 1000000, &millionths))
        return false;
    *fraction = (double)millionths / 1e6;
    return true;
}

static bool parse_top_clients(struct results_reader *reader, struct slice text,
                              struct top_clients *top_clients)
{
    for (top_clients->count = 0; text.size && top_clients->count < MOST_CONTRIBUTORS;
         top_clients->count++) {
        struct slice client = slice_cut(&text, '|');
        struct contributor *contributor = &top_clients->clients[top_clients->count];
        char *label = reader->names.data + reader->names.size++;
        *label = CLIENT_TEXT;
        contributor->label = slice_between(label, slice_end(take_name(reader, &client)));
        if (!parse_fraction(client, &contributor->share))
            return false;
    }
    return true;
}

static bool parse_pair(struct results_reader *reader, struct slice text)
{
    array_add(&reader->listed, (struct listed_pair){});
    struct listed_pair *pair = array_last(&reader->listed);
    struct slice head = slice_cut(&text, '|');
    pair->a = take_name(reader, &head);
    pair->b = take_name(reader, &head);
    for (size_t i = 0; i < countof(pair_figures); i++) {
        void *value = (char *)pair + pair_figures[i].offset;
        struct slice figure = slice_cut(&head, ',');
        if (!(pair_figures[i].is_fraction ? parse_fraction(figure, value)
                                          : number_parse_count(figure, value)))
            return false;
    }
    return parse_top_clients(reader, text, &pair->top_clients);
}

static bool parse_group(struct results_reader *reader, struct slice text)
{
    array_add(&reader->groups, (struct group){});
    struct group *group = array_last(&reader->groups);
    struct slice servers = slice_cut(&text, '|');
    for (group->size = 0; servers.size; group->size++)
        array_add(&reader->group_names, take_name(reader, &servers));
    return group->size > 0 && parse_top_clients(reader, text, &group->top_clients);
}

static bool parse_number(struct findings *findings, struct slice name, struct slice value)
{
    uint64_t count = 0;
    bool parsed = true;
    if (slice_is(name, "servers")) {
        parsed = number_parse_count(value, &count) && count <= UINT32_MAX;
        findings->servers = (uint32_t)count;
    } else if (slice_is(name, "pairs")) {
        parsed = number_parse_count(value, &findings->pairs);
    } else if (slice_is(name, "at_most")) {
        parsed = number_parse_count(value, &findings->at_most);
    } else if (slice_is(name, "noise")) {
        parsed = number_parse_count(value, &count) && count <= INT64_MAX;
        findings->noise = (double)count;
    } else if (slice_is(name, "unsure")) {
        parsed = number_parse_count(value, &findings->unsure);
    } else if (slice_is(name, "cause")) {
        for (enum doubt_cause cause = 0; cause < CAUSE_COUNT; cause++)
            findings->cause = slice_is(value, cause_names[cause]) ? cause : findings->cause;
    } else if (slice_is(name, "quantiles")) {
        for (int i = 0; parsed && i < QUANTILE_COUNT; i++)
            parsed = number_parse_count(slice_cut(&value, ','), &findings->quantiles[i]);
    }
    return parsed;
}

bool results_parse(struct results_reader *reader, struct slice fields)
{
    struct findings *findings = &reader->findings;
    *findings =
        (struct findings){.pairs = UINT64_MAX, .at_most = UINT64_MAX, .unsure = UNSURE_UNKNOWN};
    reader->names.size = 0;
    buffer_reserve(&reader->names, fields.size);
    reader->listed.count = reader->groups.count = reader->group_names.count = 0;
    for (struct slice name, value; lines_take_field(&fields, &name, &value);) {
        if (!(slice_is(name, "pair")    ? parse_pair(reader, value)
              : slice_is(name, "group") ? parse_group(reader, value)
                                        : parse_number(findings, name, value)))
            return lines_malformed(&reader->lines, "a field's value cannot be read");
    }
    if (pair_query_has_threshold(&reader->query) &&
        (findings->pairs == UINT64_MAX || findings->at_most == UINT64_MAX))
        return lines_malformed(&reader->lines, "it lacks pairs or at_most");
    const struct slice *names = reader->group_names.items;
    ARRAY_EACH (group, &reader->groups) {
        group->servers = names;
        names += group->size;
    }
    findings->groups = reader->groups.items;
    findings->group_count = reader->groups.count;
    findings->listed = reader->listed.items;
    findings->listed_count = reader->listed.count;
    return true;
}

void results_close(struct results_reader *reader)
{
    input_close(&reader->lines.input);
    buffer_free(&reader->names);
    array_free(&reader->listed);
    array_free(&reader->groups);
    array_free(&reader->group_names);
}
