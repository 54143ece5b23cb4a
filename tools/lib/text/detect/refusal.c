#include "text/detect/refusal.h"

#include "text/scan/fields.h"

constexpr size_t LONGEST_LIST = 400;

static void list_names(struct buffer *list, const struct names *names)
{
    for (uint32_t i = 0; i < names->count && list->size < LONGEST_LIST; i++)
        if (!slice_starts_with(names_get(names, i), "\n"))
            buffer_printf(list, "%s%.*s", list->size ? ", " : "", SLICE_SHOWN(names_get(names, i)));
    buffer_printf(list, "%s", list->size ? "" : "its fields, of which none has a name and a value");
}

void refusal_for_field(struct slice name, const struct names *names)
{
    struct buffer list = {};
    list_names(&list, names);
    error_record("there is no field '%.*s' among %s", SLICE_SHOWN(name), list.data);
    buffer_free(&list);
}

void refusal_for_text(const struct names *names)
{
    struct buffer list = {};
    list_names(&list, names);
    error_record("it is JSON: say with --key which field has the text, among %s", list.data);
    buffer_free(&list);
}

void refusal_for_role(const struct read_options *reading, enum role role, const struct names *names)
{
    static const char *const role_names[ROLE_COUNT] = {"time", "server", "client"};
    if (reading->fields[role]) {
        refusal_for_field(slice_of(reading->fields[role]), names);
        return;
    }
    struct buffer list = {};
    list_names(&list, names);
    error_record("cannot tell which field is the %s among %s: name it with --%s%s",
                 role_names[role], list.data, role_names[role],
                 role == ROLE_SERVER ? ", or give --server - to use the file's name" : "");
    buffer_free(&list);
}

/* Words count as columns only where no separator gives a good part of them. */
static void number_columns(struct buffer *list, struct slice line)
{
    constexpr int LONGEST_COLUMN = 30;
    char best = SEPARATOR_BLANKS;
    for (const char *separator = "\t,;|"; *separator; separator++)
        if ((best == SEPARATOR_BLANKS ? 2 : 1) * fields_count(line, *separator) >
                fields_count(line, best) &&
            fields_count(line, *separator) > 1)
            best = *separator;
    for (unsigned column = 1; line.data && list->size < LONGEST_LIST; column++) {
        struct slice field = slice_trim(fields_take(&line, best, &(bool){false}));
        bool is_cut = field.size > LONGEST_COLUMN;
        buffer_printf(list, "%s(%u) %.*s%s", column > 1 ? " " : "", column,
                      is_cut ? LONGEST_COLUMN : (int)field.size, field.data, is_cut ? "..." : "");
    }
}

/* A date, a time of day and many more words. */
static bool is_bare_w3c(struct slice line)
{
    return line.size > 20 && line.data[4] == '-' && is_blank(line.data[10]) &&
           line.data[13] == ':' && is_blank(line.data[19]) &&
           fields_count(line, SEPARATOR_BLANKS) > 9;
}

static void refuse_json(struct slice first)
{
    error_record("it is JSON, but not one object a line: pass it through jq -c '%s'",
                 slice_is(first, "{") ? "." : ".[]");
}

bool refusal_for_pieces_of_json(const struct line_run *lines, bool is_all)
{
    struct slice first = slice_trim(line_run_get(lines, 0));
    struct slice second = lines->count > 1 ? slice_trim(line_run_get(lines, 1)) : slice_of("");
    bool opens = (slice_is(first, "[") || slice_is(first, "{")) && second.size &&
                 (strchr("{[\"", *second.data) || slice_end(second)[-1] == ',');
    if (!opens && !(slice_starts_with(first, "[{") &&
                    (slice_end(first)[-1] != ']' || (lines->count == 1 && is_all))))
        return false;
    refuse_json(first);
    return true;
}

void refusal_for_lines(const struct layout_scores *scores, struct slice first)
{
    const struct read_options *reading = scores->reading;
    const char *reason = scores->reason_rank >= REASON_NO_FIELD ? scores->reason : "";
    struct buffer columns = {};
    first = slice_trim(first);
    number_columns(&columns, first);
    if (slice_is(first, "[") || slice_is(first, "{") || slice_starts_with(first, "[{"))
        refuse_json(first);
    else if (!reading->fields[ROLE_CLIENT] && is_bare_w3c(first))
        error_record("it looks like a W3C log that has lost its #Fields line: put that before it, "
                     "or give --time 1+2 and the numbers of --server and --client in %s",
                     columns.data);
    else if (slice_starts_with(first, "StartTime "))
        error_record(
            "it is from Argus, but its columns are only lined up: give ra the options -u -c ,");
    else if (scores->reason_rank >= REASON_NAMED || (*reason && reading->pattern))
        error_record("%s", reason);
    else if (reading->format || reading->pattern)
        error_record("lines like %s are not of the %s given%s%s", columns.data,
                     reading->format       ? "--format"
                     : reading->log_format ? "--log-format"
                                           : "--pattern",
                     *reason ? "; " : "", reason);
    else
        error_record(
            "cannot tell the format of lines like %s: give --server, --client and --time their "
            "numbers, or give --format, --log-format or --pattern%s%s",
            columns.data, *reason ? "; " : "", reason);
    buffer_free(&columns);
}
