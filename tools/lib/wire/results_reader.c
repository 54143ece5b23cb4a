#include "wire/results_reader.h"

#include "base/io/escape.h"
#include "base/number.h"
#include "wire/results.h"

static bool header_real(struct slice fields, const char *name, double *real)
{
    struct slice value = lines_field(fields, name);
    return !value.size || number_parse_real(value, real);
}

static bool header_count(struct slice fields, const char *name, uint64_t *count)
{
    struct slice value = lines_field(fields, name);
    return !value.size || number_parse_count(value, count);
}

bool results_open(struct results_reader *reader, const char *path)
{
    *reader = (struct results_reader){.query.tau = PAIRS_NO_TAU};
    struct pair_query *query = &reader->query;
    struct slice fields;
    if (!lines_open(&reader->lines, path, RESULTS_LINES, "cms-pairs", &fields))
        return false;
    reader->lines.tail_start = " pair=";
    return (header_real(fields, "tau", &query->tau) &&
            header_real(fields, "cosine", &query->cosine) &&
            header_real(fields, "jaccard", &query->jaccard) &&
            header_count(fields, "shared", &query->shared) &&
            header_count(fields, "reach", &query->reach) &&
            header_count(fields, "list", &query->list)) ||
           lines_malformed(&reader->lines, "its thresholds and list must be numbers");
}

/* The room was reserved beforehand, so earlier names do not move. */
static struct slice take_name(struct buffer *names, struct slice *list)
{
    struct slice name = escape_undo_word(slice_cut(list, ','), names->data + names->size);
    names->size += name.size;
    return name;
}

static struct slice take_label(struct buffer *names, struct slice *list)
{
    char *label = names->data + names->size++;
    *label = CLIENT_TEXT;
    return slice_between(label, slice_end(take_name(names, list)));
}

static bool parse_fraction(struct slice text, double *fraction)
{
    int64_t millionths;
    if (!number_parse_scaled(text, 1000000, &millionths))
        return false;
    *fraction = (double)millionths / 1e6;
    return true;
}

static bool parse_top_clients(struct buffer *names, struct slice text,
                              struct top_clients *top_clients)
{
    for (top_clients->count = 0; text.size && top_clients->count < MOST_CONTRIBUTORS;
         top_clients->count++) {
        struct slice client = slice_cut(&text, '|');
        struct contributor *contributor = &top_clients->clients[top_clients->count];
        contributor->label = take_label(names, &client);
        if (!parse_fraction(client, &contributor->share))
            return false;
    }
    return true;
}

static bool parse_pair(struct pair_cursor *cursor)
{
    struct listed_pair *pair = &cursor->pair;
    struct slice text = cursor->text;
    struct slice head = slice_cut(&text, '|');
    cursor->names.size = pair->shared = 0;
    buffer_reserve(&cursor->names, cursor->text.size);
    pair->a = take_name(&cursor->names, &head);
    pair->b = take_name(&cursor->names, &head);
    for (size_t i = 0; i < countof(pair_figures); i++) {
        void *value = (char *)pair + pair_figures[i].offset;
        struct slice figure = slice_cut(&head, ',');
        if (pair_figures[i].needs_shared && (!figure.size || slice_is(figure, "-")))
            continue;
        if (!(pair_figures[i].is_fraction ? parse_fraction(figure, value)
                                          : number_parse_count(figure, value)))
            return false;
    }
    return parse_top_clients(&cursor->names, text, &pair->top_clients);
}

static bool parse_group(struct results_reader *reader, struct slice text)
{
    array_add(&reader->groups, (struct group){});
    struct group *group = array_last(&reader->groups);
    struct slice servers = slice_cut(&text, '|');
    for (group->size = 0; servers.size; group->size++)
        array_add(&reader->group_names, take_name(&reader->names, &servers));
    return group->size > 0 && parse_top_clients(&reader->names, text, &group->top_clients);
}

static bool parse_wide_client(struct results_reader *reader, struct slice text)
{
    array_add(&reader->wide, (struct wide_client){.label = take_label(&reader->names, &text)});
    struct wide_client *client = array_last(&reader->wide);
    if (!number_parse_count(slice_cut(&text, ','), &client->servers) ||
        !number_parse_count(slice_cut(&text, ','), &client->requests))
        return false;
    client->has_times = text.size;
    return !text.size || (number_parse_scaled(slice_cut(&text, ','), SECOND, &client->first) &&
                          number_parse_scaled(text, SECOND, &client->last));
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
    } else if (slice_is(name, "reached")) {
        parsed = number_parse_count(value, &findings->reached);
    } else if (slice_is(name, "reach_unsure")) {
        parsed = number_parse_count(value, &findings->reach_unsure);
    } else if (slice_is(name, "cause")) {
        for (enum doubt_cause cause = 0; cause < CAUSE_COUNT; cause++)
            findings->cause = slice_is(value, results_cause_names[cause]) ? cause : findings->cause;
    } else if (slice_is(name, "quantiles")) {
        for (int i = 0; parsed && i < QUANTILE_COUNT; i++)
            parsed = number_parse_count(slice_cut(&value, ','), &findings->quantiles[i]);
    }
    return parsed;
}

/* A group whose pairs the line does not count has at least those that connect it. */
static void settle_groups(struct results_reader *reader, struct slice pair_counts)
{
    const struct slice *names = reader->group_names.items;
    ARRAY_EACH (group, &reader->groups) {
        group->servers = names;
        names += group->size;
        if (!number_parse_count(slice_cut(&pair_counts, ','), &group->pairs))
            group->pairs = reader->groups.count == 1 ? reader->findings.pairs : group->size - 1;
    }
    reader->findings.groups = reader->groups.items;
    reader->findings.group_count = reader->groups.count;
}

bool results_parse(struct results_reader *reader, struct slice fields, const struct spool *tail)
{
    struct findings *findings = &reader->findings;
    reader->is_repeat = !tail && !reader->tail && fields.size &&
                        slice_equals(fields, buffer_slice(&reader->fields));
    if (reader->is_repeat)
        return true;
    *findings =
        (struct findings){.pairs = UINT64_MAX, .at_most = UINT64_MAX, .unsure = UNSURE_UNKNOWN};
    reader->tail = tail;
    reader->names.size = reader->fields.size = 0;
    buffer_add_slice(&reader->fields, fields);
    buffer_reserve(&reader->names, fields.size);
    reader->wide.count = reader->groups.count = reader->group_names.count = 0;
    struct slice pair_counts = {};
    for (struct slice name, value; lines_take_field(&fields, &name, &value);) {
        if (slice_is(name, "group_pairs"))
            pair_counts = value;
        else if (!(slice_is(name, "pair") ||
                   (slice_is(name, "reach")   ? parse_wide_client(reader, value)
                    : slice_is(name, "group") ? parse_group(reader, value)
                                              : parse_number(findings, name, value))))
            return lines_malformed(&reader->lines, "a field's value cannot be read");
    }
    if (pair_query_has_threshold(&reader->query) &&
        (findings->pairs == UINT64_MAX || findings->at_most == UINT64_MAX))
        return lines_malformed(&reader->lines, "it lacks pairs or at_most");
    if (!pair_query_has_threshold(&reader->query) && reader->query.reach)
        findings->unsure = findings->reach_unsure;
    settle_groups(reader, pair_counts);
    findings->wide = reader->wide.items;
    findings->wide_count = reader->wide.count;
    return true;
}

/* Brings in the next whole fields of the tail. */
static bool read_piece(struct results_reader *reader)
{
    constexpr uint64_t PIECE = 1 << 20;
    struct pair_cursor *cursor = &reader->cursor;
    uint64_t left = reader->tail ? spool_size(reader->tail) - cursor->tail_read : 0;
    if (!left)
        return false;
    size_t size = left < PIECE ? left : PIECE;
    char *piece = buffer_reserve(&cursor->piece, size);
    if (!spool_read(reader->tail, cursor->tail_read, piece, size)) {
        reader->is_damaged = true;
        return false;
    }
    const char *space = size < left ? memrchr(piece, ' ', size) : nullptr;
    cursor->fields = slice_between(piece, space ? space + 1 : piece + size);
    cursor->tail_read += cursor->fields.size;
    return true;
}

const struct listed_pair *results_next_pair(struct results_reader *reader)
{
    struct pair_cursor *cursor = &reader->cursor;
    while (cursor->fields.size || read_piece(reader)) {
        struct slice name;
        if (!lines_take_field(&cursor->fields, &name, &cursor->text) || !slice_is(name, "pair"))
            continue;
        if (parse_pair(cursor))
            return &cursor->pair;
        reader->is_damaged = !lines_malformed(&reader->lines, "a field's value cannot be read");
        break;
    }
    return nullptr;
}

const struct listed_pair *results_first_pair(struct results_reader *reader)
{
    reader->cursor.fields = buffer_slice(&reader->fields);
    reader->cursor.tail_read = 0;
    return results_next_pair(reader);
}

void results_close(struct results_reader *reader)
{
    lines_close(&reader->lines);
    buffer_free(&reader->fields);
    buffer_free(&reader->cursor.piece);
    buffer_free(&reader->cursor.names);
    buffer_free(&reader->names);
    array_free(&reader->wide);
    array_free(&reader->groups);
    array_free(&reader->group_names);
}
