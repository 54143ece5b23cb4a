#include "wire/results.h"

#include "base/io/escape.h"
#include "base/number.h"

#include <math.h>

static const char kind[] = "cms-results";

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
    buffer_add_byte(out, ',');
    buffer_add_seconds(out, llround(fraction * 1e4) * 100);
}

static void add_top_clients(struct buffer *out, const struct top_clients *top_clients)
{
    for (unsigned i = 0; i < top_clients->count; i++) {
        const struct contributor *contributor = &top_clients->clients[i];
        buffer_add_byte(out, '|');
        client_format_word(out, contributor->address, contributor->label);
        add_fraction(out, contributor->share);
    }
}

static void add_group(struct buffer *out, const struct group *group)
{
    for (uint32_t i = 0; i < group->size; i++) {
        buffer_add_string(out, i ? "," : " group=");
        escape_word(out, group->servers[i]);
    }
    add_top_clients(out, &group->top_clients);
}

static void add_pair(struct buffer *out, const struct listed_pair *pair)
{
    buffer_add_string(out, " pair=");
    escape_word(out, pair->a);
    buffer_add_byte(out, ',');
    escape_word(out, pair->b);
    lines_add_count(out, ",", pair->similarity);
    lines_add_count(out, ",", pair->at_most);
    add_fraction(out, pair->cosine);
    add_top_clients(out, &pair->top_clients);
}

void results_set_findings(struct results_writer *writer, const struct findings *findings)
{
    struct buffer *out = &writer->findings;
    out->size = 0;
    lines_add_count(out, " servers=", findings->servers);
    if (pair_query_has_threshold(&writer->query)) {
        lines_add_count(out, " pairs=", findings->pairs);
        lines_add_count(out, " at_most=", findings->at_most);
    }
    if (findings->noise >= 0.5)
        lines_add_count(out, " noise=", (uint64_t)(findings->noise + 0.5));
    if (findings->epsilon_needed > 0)
        buffer_printf(out, " epsilon_needed=%.1g", findings->epsilon_needed);
    for (int i = 0; writer->query.list && i < QUANTILE_COUNT; i++)
        lines_add_count(out, i ? "," : " quantiles=", findings->quantiles[i]);
    for (size_t i = 0; i < findings->group_count; i++)
        add_group(out, &findings->groups[i]);
    for (size_t i = 0; i < findings->listed_count; i++)
        add_pair(out, &findings->listed[i]);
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
    MEMORY_RESERVE(reader->listed, reader->listed_capacity, reader->findings.listed_count + 1);
    struct listed_pair *pair = &reader->listed[reader->findings.listed_count++];
    struct slice head = slice_cut(&text, '|');
    pair->a = take_name(reader, &head);
    pair->b = take_name(reader, &head);
    return number_parse_count(slice_cut(&head, ','), &pair->similarity) &&
           number_parse_count(slice_cut(&head, ','), &pair->at_most) &&
           parse_fraction(head, &pair->cosine) &&
           parse_top_clients(reader, text, &pair->top_clients);
}

static bool parse_group(struct results_reader *reader, struct slice text, size_t *names_used)
{
    MEMORY_RESERVE(reader->groups, reader->group_capacity, reader->findings.group_count + 1);
    struct group *group = &reader->groups[reader->findings.group_count++];
    struct slice servers = slice_cut(&text, '|');
    for (group->size = 0; servers.size; group->size++) {
        MEMORY_RESERVE(reader->group_names, reader->name_capacity, *names_used + 1);
        reader->group_names[(*names_used)++] = take_name(reader, &servers);
    }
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
    } else if (slice_is(name, "epsilon_needed")) {
        parsed = number_parse_real(value, &findings->epsilon_needed);
    } else if (slice_is(name, "quantiles")) {
        for (int i = 0; parsed && i < QUANTILE_COUNT; i++)
            parsed = number_parse_count(slice_cut(&value, ','), &findings->quantiles[i]);
    }
    return parsed;
}

bool results_parse(struct results_reader *reader, struct slice fields)
{
    struct findings *findings = &reader->findings;
    *findings = (struct findings){.pairs = UINT64_MAX, .at_most = UINT64_MAX};
    reader->names.size = 0;
    buffer_reserve(&reader->names, fields.size);
    size_t names_used = 0;
    for (struct slice name, value; lines_take_field(&fields, &name, &value);) {
        if (!(slice_is(name, "pair")    ? parse_pair(reader, value)
              : slice_is(name, "group") ? parse_group(reader, value, &names_used)
                                        : parse_number(findings, name, value)))
            return lines_malformed(&reader->lines, "a field's value cannot be read");
    }
    if (pair_query_has_threshold(&reader->query) &&
        (findings->pairs == UINT64_MAX || findings->at_most == UINT64_MAX))
        return lines_malformed(&reader->lines, "it lacks pairs or at_most");
    for (size_t i = 0, start = 0; i < findings->group_count; start += reader->groups[i++].size)
        reader->groups[i].servers = reader->group_names + start;
    findings->groups = reader->groups;
    findings->listed = reader->listed;
    return true;
}

void results_close(struct results_reader *reader)
{
    input_close(&reader->lines.input);
    buffer_free(&reader->names);
    memory_free(reader->listed);
    memory_free(reader->groups);
    memory_free(reader->group_names);
}
