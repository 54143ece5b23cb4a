#include "text/format/detect.h"

#include "text/format/prefix_columns.h"
#include "text/scan/fields.h"

#include <ctype.h>
#include <stdio.h>

/* How far down a header may be, under titles and comments, and how many samples are taken of a log
 * that opens with lines which are not requests. */
constexpr int HEADER_DEPTH = 24;
constexpr int MOST_SAMPLES = 64;

struct search {
    struct layout_scores scores;
    struct names paths; /* of the lines that are JSON */
    bool is_json;
    bool header_certain; /* which rules out the tables that have none */
};

static void explain_missing(struct layout_scores *scores, const struct names *names, enum role role,
                            int rank)
{
    static const char *const role_names[ROLE_COUNT] = {"time", "server", "client"};
    struct buffer list = {};
    for (uint32_t i = 0; i < names->count && list.size < 400; i++)
        buffer_printf(&list, "%s%.*s", i ? ", " : "", SLICE_SHOWN(names_get(names, i)));
    const char *asked = scores->reading->fields[role];
    if (asked)
        error_record("there is no field '%s' among %s", asked, list.data);
    else
        error_record("cannot tell which field is the %s among %s: name it with --%s%s",
                     role_names[role], list.data, role_names[role],
                     role == ROLE_SERVER ? ", or give --server - to use the file's name" : "");
    buffer_free(&list);
    layout_score_explain(scores, rank);
}

static bool has_shared_column(const struct layout *layout)
{
    for (unsigned a = 0; layout->separator && a < FIELD_KIND; a++)
        for (unsigned b = 0; b < a; b++)
            if (layout_has(layout, a) && layout->columns[a] == layout->columns[b])
                return true;
    return false;
}

static bool hints_at_address(struct slice name)
{
    char string[64];
    return slice_to_string(name, string, sizeof string) &&
           (strcasestr(string, "ip") || strcasestr(string, "addr") || strcasestr(string, "client"));
}

/* With one of server and client known in a table of the plain shape, the other is its neighbour.
 * Any integer passes for a client, so that needs a hint from its name. */
static void infer_neighbour(struct layout *layout, const struct read_options *reading,
                            const struct names *names)
{
    int *columns = layout->columns;
    int server = layout_has(layout, ROLE_TIME) ? 1 : 0;
    if (!layout->separator || layout->column_count != (size_t)server + 2 || columns[ROLE_TIME] > 0)
        return;
    if (columns[ROLE_CLIENT] == NO_COLUMN &&
        hints_at_address(names_get(names, (uint32_t)server + 1)) &&
        columns[ROLE_SERVER] != server + 1)
        columns[ROLE_CLIENT] = server + 1;
    if (!reading->fields[ROLE_SERVER] && columns[ROLE_SERVER] == NO_COLUMN &&
        columns[ROLE_CLIENT] == server + 1)
        columns[ROLE_SERVER] = server;
}

/* Any text passes for a key, so a format that the file does not declare must prove itself as a log
 * of requests. */
static bool holds_requests(struct layout_scores *scores, struct detected candidate,
                           const struct names *names)
{
    const struct format *format = candidate.layout.format;
    if (format->directive || (format_is_generic(format) && (!format->columns || !*format->columns)))
        return true;
    struct read_options usual = {READ_REQUESTS};
    layout_resolve(&candidate.layout, names, usual.fields);
    return known_layout_lacks(&candidate.layout, &usual, 0) == ROLE_COUNT &&
           2 * layout_score(scores, &usual, &candidate) >= scores->sample_count;
}

static void try_names(struct layout_scores *scores, struct detected candidate,
                      const struct names *names, int rank_if_missing)
{
    struct layout *layout = &candidate.layout;
    const struct format *format = layout->format;
    const struct read_options *reading = scores->reading;
    bool keys = reading->purpose == READ_KEYS;
    enum role missing = layout_resolve(layout, names, reading->fields);
    bool guessing = !format->columns && !keys && format_is_generic(format);
    if (guessing)
        infer_neighbour(layout, reading, names);
    /* nginx gives this server_name to a block that serves any site. */
    if (guessing && !reading->fields[ROLE_SERVER] && layout_score_has_server(scores, layout, "_"))
        layout_prefer(layout, ROLE_SERVER, names, "host|http_host|vhost");
    if (missing == ROLE_COUNT)
        missing = known_layout_lacks(layout, reading, names->count);

    if (missing == ROLE_COUNT &&
        (keys ? holds_requests(scores, candidate, names) : !has_shared_column(layout)))
        layout_score_enter(scores, candidate);
    else if (missing != ROLE_COUNT && !format->columns &&
             (format_is_generic(format) || format->directive))
        explain_missing(scores, names, missing, rank_if_missing);
}

static size_t count_columns(struct slice line, char separator)
{
    size_t count = 0;
    for (bool open = false; line.data; count++)
        fields_take(&line, separator, &open);
    return count;
}

static bool has_number_or_address(const struct names *names)
{
    for (uint32_t i = 0; i < names->count; i++) {
        struct slice name = names_get(names, i);
        if ((name.size && is_digit(name.data[0])) || memmem(name.data, name.size, "::", 2))
            return true;
    }
    return false;
}

static bool is_asked_by_name(const struct read_options *reading, enum role role)
{
    const char *asked = reading->fields[role];
    return asked && strspn(asked, "0123456789+" FIELD_NONE) < strlen(asked);
}

static bool is_all_words(const struct names *names)
{
    for (size_t at = 0; at < names->text.size; at++) {
        unsigned char byte = (unsigned char)names->text.data[at];
        if (!isalpha(byte) && byte < 0x80 && !strchr(" _-", byte))
            return false;
    }
    return true;
}

/* For a reader of whole rows, to whom a wrong guess costs no row. */
static bool looks_like_header(const struct names *names, const struct names *row)
{
    static const char *const usual[] = {"id", "name", "title", "type", "key", "value", "date"};
    bool has_usual = false;
    for (uint32_t i = 0; i < names->count; i++)
        for (size_t j = 0; j < countof(usual); j++)
            has_usual |= slice_equals_any_case(names_get(names, i), slice_of(usual[j]));
    return has_usual || (names->count > 1 && (has_number_or_address(row) ||
                                              (is_all_words(names) && !is_all_words(row))));
}

/* Whether the line cannot be a row, since it names a field that was asked for, or usual ones. */
static bool is_certain_header(const struct layout_scores *scores, struct detected candidate,
                              const struct names *names)
{
    const struct read_options *reading = scores->reading;
    struct layout *layout = &candidate.layout;
    size_t next = 0;
    while (next < scores->sample_count && scores->sample[next] <= candidate.header_line)
        next++;
    struct names row = {};
    if (next < scores->sample_count)
        layout_read_header(line_run_get(scores->lines, scores->sample[next]), layout->separator,
                           &row);
    bool aligned = !row.count || row.count == names->count;
    bool likely = reading->guess_header && next == 1 && layout->separator != SEPARATOR_BLANKS &&
                  looks_like_header(names, &row);
    names_free(&row);

    int known = 0;
    layout_resolve(layout, names, (const char *[ROLE_COUNT]){});
    for (unsigned role = 0; role < ROLE_COUNT; role++)
        known += layout_has(layout, role);
    layout_resolve(layout, names, reading->fields);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        known += 2 * (is_asked_by_name(reading, role) && layout_has(layout, role));
    bool any_text = reading->text_clients || reading->purpose == READ_KEYS;
    return aligned && (known > any_text || likely);
}

static void try_header(struct search *search, struct detected candidate, struct slice text,
                       bool comment)
{
    struct layout_scores *scores = &search->scores;
    struct layout *layout = &candidate.layout;
    struct names names = {};
    known_layout_read_names(layout->format, text, layout->separator, &names);
    bool declared = layout->format->directive;
    layout->column_count = names.count;
    bool lone = names.count == 1 && (comment || layout->separator != ',');
    if (declared || (!has_number_or_address(&names) && !lone)) {
        bool certain = declared || (!comment && is_certain_header(scores, candidate, &names));
        search->header_certain |= certain;
        /* Any text passes for a key, so there a wrong guess would lose a row unnoticed. */
        const struct read_options *reading = scores->reading;
        if (certain || reading->purpose == READ_REQUESTS ||
            is_asked_by_name(reading, ROLE_CLIENT) || is_asked_by_name(reading, ROLE_SERVER))
            try_names(scores, candidate, &names,
                      certain           ? REASON_NAMED
                      : names.count > 1 ? REASON_NO_FIELD
                                        : REASON_NONE);
    }
    names_free(&names);
}

static void try_headers(struct search *search, const struct format *format, char separator)
{
    const struct line_run *lines = search->scores.lines;
    for (size_t line = 0; line < lines->count && line < HEADER_DEPTH; line++) {
        struct slice text = line_run_get(lines, line);
        bool comment = line_is_comment(text);
        size_t skip = format->directive ? strlen(format->directive) + 1 : comment;
        if (text.size <= skip || text.size > 1 << 20 || slice_starts_with(slice_trim(text), "{") ||
            (format->directive && !slice_starts_with(text, format->directive)))
            continue;
        try_header(search, (struct detected){{format, separator}, line}, slice_after(text, skip),
                   comment);
        if (format->directive)
            break; /* the reader follows later ones as it meets them */
    }
}

/* With only numbers to go by, a separator must give most lines the same number of columns. */
static bool separates_evenly(const struct layout_scores *scores, char separator)
{
    size_t columns = count_columns(line_run_get(scores->lines, scores->sample[0]), separator);
    size_t alike = 0;
    for (size_t i = 0; i < scores->sample_count; i++)
        alike +=
            count_columns(line_run_get(scores->lines, scores->sample[i]), separator) == columns;
    return columns > 1 && 2 * alike > scores->sample_count;
}

static void try_fixed_columns(struct search *search, const struct format *format, char separator)
{
    struct layout_scores *scores = &search->scores;
    struct prefix_columns shifts;
    bool possible = false;
    for (size_t i = 0; !possible && i < scores->sample_count; i++)
        possible =
            prefix_columns_find(format, line_run_get(scores->lines, scores->sample[i]), &shifts);
    bool by_number = !*format->columns;
    bool last_resort = separator == SEPARATOR_BLANKS || scores->reading->format;
    if (!possible || (format_is_generic(format) && search->header_certain) ||
        (by_number && (last_resort ? 2 * scores->best_score > scores->sample_count
                                   : !separates_evenly(scores, separator))))
        return;
    struct names names = {};
    prefix_columns_name(format, shifts, &names);
    size_t most = format_is_generic(format) ? names.count : 0;
    try_names(scores, (struct detected){{format, separator, most}, SIZE_MAX}, &names, REASON_NONE);
    names_free(&names);
}

static void try_format(struct search *search, const struct format *format)
{
    const char *delimiters;
    unsigned syntaxes = format_allowed(format, search->scores.reading->format, &delimiters);
    if (syntaxes & SYNTAX_JSON && search->is_json)
        try_names(&search->scores, (struct detected){{format}, SIZE_MAX}, &search->paths,
                  REASON_NAMED);
    char separators[8];
    snprintf(separators, sizeof separators, "%s%s",
             syntaxes & SYNTAX_DELIMITED ? delimiters
             : syntaxes & SYNTAX_TABS    ? "\t"
                                         : "",
             syntaxes & SYNTAX_BLANKS ? " " : "");
    for (const char *separator = separators; *separator; separator++)
        (format->columns ? try_fixed_columns : try_headers)(search, format, *separator);
}

static void try_formats(struct search *search, bool generic_too)
{
    struct layout_scores *scores = &search->scores;
    for (size_t i = 0; i < scores->sample_count; i++)
        search->is_json |= layout_read_paths(
            &scores->splitter, line_run_get(scores->lines, scores->sample[i]), &search->paths);
    for (const struct format *format = formats; format->name; format++)
        if (scores->best_score < scores->sample_count &&
            (generic_too || !format_is_generic(format)))
            try_format(search, format);
}

/* A date, a time of day and many more words. */
static bool is_bare_w3c(struct slice line)
{
    return line.size > 20 && line.data[4] == '-' && is_blank(line.data[10]) &&
           line.data[13] == ':' && is_blank(line.data[19]) &&
           count_columns(line, SEPARATOR_BLANKS) > 9;
}

static void explain_failure(const struct layout_scores *scores, struct slice first)
{
    first = slice_trim(first);
    if (slice_is(first, "[") || slice_is(first, "{") || slice_starts_with(first, "[{"))
        error_record("it is JSON, but not one object a line: pass it through jq -c '%s'",
                     slice_is(first, "{") ? "." : ".[]");
    else if (!scores->reading->fields[ROLE_CLIENT] && is_bare_w3c(first))
        error_record("it looks like a W3C log that has lost its #Fields line: put that before it, "
                     "or give --time 1+2 and the numbers of --server and --client");
    else if (scores->reason_rank >= REASON_NO_FIELD)
        error_record("%s", scores->reason);
    else
        error_record("cannot tell the format from lines like '%.*s': %s", SLICE_SHOWN(first),
                     scores->reading->format ? "they are not of the --format given"
                                             : "see --format, or name the fields");
}

enum detection detect_layout(const struct read_options *reading, const struct line_run *lines,
                             struct detected *detected)
{
    struct search search = {{reading, lines}};
    struct layout_scores *scores = &search.scores;
    size_t next = layout_score_take_sample(scores, 0);
    size_t rows = scores->sample_count;
    struct slice first = line_run_get(lines, scores->sample[0]);
    if (!slice_is(slice_trim(first), "["))
        try_formats(&search, true);
    for (int i = 1; i < MOST_SAMPLES && !scores->best_score && next < lines->count; i++) {
        next = layout_score_take_sample(scores, next);
        try_formats(&search, false);
    }
    splitter_free(&scores->splitter);
    names_free(&search.paths);

    *detected = scores->best;
    if (scores->best_score)
        return DETECTED;
    if (!rows || (rows == 1 && search.header_certain && scores->reason_rank < REASON_NAMED))
        return DETECTED_NO_ROWS;
    explain_failure(scores, first);
    bool may_wait = rows < DETECT_SAMPLE || (reading->format && next == lines->count);
    return may_wait ? DETECTED_NOT_YET : DETECTED_NOTHING;
}
