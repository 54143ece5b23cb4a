#include "text/detect.h"

#include "text/fields.h"
#include "text/values.h"

#include <stdio.h>

/* How far down a header may be, under titles and comments. */
enum { HEADER_DEPTH = 24 };

static const char *const role_names[ROLE_COUNT] = {"time", "server", "client"};

struct trial {
    const struct reading *reading;
    const struct line_run *lines;
    size_t sample[DETECT_SAMPLE]; /* the lines that could be records */
    size_t sample_count;
    struct splitter splitter;
    struct names paths; /* of the lines that are JSON */

    struct detected best;
    size_t best_score;
    bool has_header; /* the first line of the sample names the fields */
    char explanation[900];
    int explanation_rank;
};

bool line_is_empty(struct slice line, char separator)
{
    for (size_t at = 0; at < line.size; at++)
        if (!is_blank(line.data[at]) && line.data[at] != separator)
            return false;
    return true;
}

/* Keeps error_message() as the reason to give if nothing fits, unless a better one is known. */
static void explain(struct trial *trial, int rank)
{
    if (rank <= trial->explanation_rank)
        return;
    trial->explanation_rank = rank;
    snprintf(trial->explanation, sizeof trial->explanation, "%s", error_message());
}

enum {
    RANK_BAD_LINE = 1,
    RANK_NO_FIELD,
    RANK_BAD_TIME,
    RANK_BAD_CLIENT,
    RANK_BAD_UNDER_HEADER = 8
};

static void explain_missing(struct trial *trial, const struct names *names, enum role role,
                            int rank)
{
    struct buffer list = {0};
    for (uint32_t i = 0; i < names->count && list.size < 400; i++)
        buffer_printf(&list, "%s%.*s", i ? ", " : "", SLICE_SHOWN(names_get(names, i)));
    const char *asked = trial->reading->fields[role];
    if (asked)
        error_record("there is no field '%s' among %.*s", asked, (int)list.size, list.data);
    else
        error_record("cannot tell which field is the %s among %.*s: name it with --%s%s",
                     role_names[role], (int)list.size, list.data, role_names[role],
                     role == ROLE_SERVER ? ", or give --server - to use the file's name" : "");
    buffer_free(&list);
    explain(trial, rank);
}

/* In a table with no header, a time in the server's place shows that the guess is wrong. */
static bool is_date(struct slice name)
{
    int64_t time;
    return timestamp_parse(&(struct timestamp_reader){0}, name, &time) &&
           timestamp_is_calendar(name, 0);
}

/* 0 if the line makes sense, or else the rank of the reason. */
static int misfit(struct values *values, const struct line_run *lines, size_t line,
                  struct detected *candidate)
{
    const struct layout *layout = values->layout;
    int64_t time = 0;
    uint32_t address;
    struct slice text;
    text = line_run_get(lines, line);
    if (layout_split_lines(layout, values->splitter, lines, &line, &text) != SPLIT_DONE)
        return RANK_BAD_LINE;
    bool keys = values->reading->purpose == READ_KEYS;
    for (unsigned field = 0; layout->separator && field < FIELD_COUNT; field++) {
        if (layout_has(layout, field) && !values->splitter->record.fields[field].data) {
            error_record("it has too few fields");
            return RANK_BAD_LINE;
        }
    }
    if (!keys && layout_has(layout, ROLE_SERVER) &&
        (!values_server(values, &text) || (!values->reading->fields[ROLE_SERVER] && is_date(text))))
        return RANK_BAD_LINE;
    bool timely = !layout_has(layout, ROLE_TIME) || values_time(values, &time);
    if (!timely)
        error_record("%s (see --time and --time-format)", error_message());
    if (!keys && !values_client(values, &address, &text)) {
        error_record("%s (see --client and --text-clients)", error_message());
        return timely ? RANK_BAD_CLIENT : RANK_BAD_LINE;
    }
    if (!timely)
        return RANK_BAD_TIME;
    candidate->calendar |=
        layout_has(layout, ROLE_TIME) &&
        timestamp_is_calendar(layout_text(layout, values->splitter, ROLE_TIME), time);
    return 0;
}

/* Keeps the candidate if more lines fit it than any before. */
static void score(struct trial *trial, struct detected candidate)
{
    struct values values = {trial->reading, &candidate.layout, &trial->splitter,
                            .times.format = trial->reading->time_format};
    bool named = candidate.header_line != SIZE_MAX || !candidate.layout.separator;
    size_t fits = 0;
    trial->has_header |= trial->sample_count && candidate.header_line == trial->sample[0];
    for (size_t i = 0; i < trial->sample_count; i++) {
        size_t line = trial->sample[i];
        if (candidate.header_line != SIZE_MAX && line <= candidate.header_line)
            continue;
        int rank = misfit(&values, trial->lines, line, &candidate);
        fits += !rank;
        if (rank) {
            error_record("line %zu: %s", line + 1, error_message());
            explain(trial, rank + (named ? RANK_BAD_UNDER_HEADER : 0));
        }
    }
    buffer_free(&values.label);
    if (fits > trial->best_score) {
        trial->best = candidate;
        trial->best_score = fits;
    }
}

static bool has_shared_column(const struct layout *layout)
{
    for (unsigned a = 0; layout->separator && a < FIELD_COUNT; a++)
        for (unsigned b = 0; b < a; b++)
            if (layout_has(layout, a) && layout->columns[a] == layout->columns[b])
                return true;
    return false;
}

/* With one of server and client known in a table of the plain shape, the other is its neighbour. */
static void infer_neighbour(struct layout *layout, const struct reading *reading)
{
    int *columns = layout->columns;
    int server = layout_has(layout, ROLE_TIME) ? 1 : 0;
    if (!layout->separator || layout->column_count != (size_t)server + 2 || columns[ROLE_TIME] > 0)
        return;
    if (!reading->fields[ROLE_SERVER] && columns[ROLE_SERVER] == NO_COLUMN &&
        columns[ROLE_CLIENT] == server + 1)
        columns[ROLE_SERVER] = server;
    if (columns[ROLE_CLIENT] == NO_COLUMN && columns[ROLE_SERVER] == server)
        columns[ROLE_CLIENT] = server + 1;
}

/* The first role that the format needs and the layout lacks, or ROLE_COUNT. */
static enum role lacking(const struct layout *layout, const struct reading *reading, size_t fields)
{
    const struct format *format = layout->format;
    bool generic = format->traits & FORMAT_GENERIC;
    if (reading->purpose == READ_KEYS)
        return ROLE_COUNT;
    if (!layout_has(layout, ROLE_CLIENT))
        return ROLE_CLIENT;
    if (!generic && !format->directive && !reading->fields[ROLE_TIME] &&
        !layout_has(layout, ROLE_TIME))
        return ROLE_TIME;
    if (layout_has(layout, ROLE_SERVER) || reading->fields[ROLE_SERVER])
        return ROLE_COUNT;
    /* Taking the file's name is right only if no field could be the server, or if files are being
     * compared. */
    size_t used = 1U + layout_has(layout, ROLE_TIME) + layout_has(layout, FIELD_TIME_OF_DAY);
    bool by_file = generic ? reading->several_files || fields <= used
                           : format->directive || !format->fields[ROLE_SERVER];
    return by_file ? ROLE_COUNT : ROLE_SERVER;
}

static void try_names(struct trial *trial, struct detected candidate, const struct names *names)
{
    struct layout *layout = &candidate.layout;
    const struct reading *reading = trial->reading;
    bool from_file = !layout->format->columns;
    enum role missing = layout_resolve(layout, names, reading->fields);
    bool any_known = false;
    for (unsigned role = 0; role < ROLE_COUNT; role++)
        any_known |= layout_has(layout, role);
    if (from_file && reading->purpose == READ_REQUESTS && layout->format->traits & FORMAT_GENERIC)
        infer_neighbour(layout, reading);
    if (missing == ROLE_COUNT)
        missing = lacking(layout, reading, names->count);

    if (missing == ROLE_COUNT && (!has_shared_column(layout) || reading->purpose == READ_KEYS))
        score(trial, candidate);
    else if (missing != ROLE_COUNT && from_file && names->count > 1 &&
             (layout->format->traits & FORMAT_GENERIC || layout->format->directive))
        explain_missing(trial, names, missing,
                        any_known || !layout->separator ? RANK_BAD_UNDER_HEADER : RANK_NO_FIELD);
}

static bool could_be_header(const struct names *names)
{
    for (uint32_t i = 0; i < names->count; i++) {
        struct slice name = names_get(names, i);
        if (name.size && is_digit(name.data[0]))
            return false;
    }
    return true;
}

static void try_headers(struct trial *trial, const struct format *format, char separator)
{
    for (size_t line = 0; line < trial->lines->count && line < HEADER_DEPTH; line++) {
        struct slice text = line_run_get(trial->lines, line);
        if (format->directive && !slice_starts_with(text, format->directive))
            continue;
        bool comment = line_is_comment(text);
        size_t skip = format->directive ? strlen(format->directive) + 1 : comment;
        if (text.size <= skip || text.size > 1 << 20 || slice_starts_with(text, "{"))
            continue;
        struct names names = {0};
        layout_read_header(slice_after(text, skip), separator, &names);
        /* Blanks also split titles and comments into what looks like names. */
        size_t most = format->directive && separator == SEPARATOR_BLANKS ? 0 : names.count;
        if (format->directive || (could_be_header(&names) && !(comment && names.count < 2)))
            try_names(trial, (struct detected){{format, separator, most}, line}, &names);
        names_free(&names);
        if (format->directive)
            break; /* the reader follows later ones as it meets them */
    }
}

/* The column of the first field that looks like [17/May/..., or -1. */
static int bracketed_time_column(struct slice line)
{
    bool open = false;
    for (int column = 0; line.data; column++) {
        struct slice field = slice_trim(fields_take(&line, SEPARATOR_BLANKS, &open));
        if (field.size > 16 && field.data[0] == '[' && is_digit(field.data[1]) &&
            (field.data[3] == '/' || field.data[5] == '-'))
            return column;
    }
    return -1;
}

static void name_columns(const struct format *format, int prefix, struct names *names)
{
    for (int i = 0; i < prefix; i++)
        names_add(names, (struct slice){(const char *)&i, sizeof i});
    for (struct slice rest = slice_of(format->columns); rest.size;)
        names_add(names, slice_cut(&rest, ' '));
}

/* The number of columns before those of the format, which is negative if it cannot be this one. */
static int prefix_of(const struct trial *trial, const struct format *format)
{
    int column = -1;
    for (size_t i = 0; column < 0 && i < trial->sample_count; i++)
        column = bracketed_time_column(line_run_get(trial->lines, trial->sample[i]));
    for (struct slice rest = slice_of(format->columns); !slice_is(slice_cut(&rest, ' '), "time");)
        column--;
    return column;
}

static void try_fixed_columns(struct trial *trial, const struct format *format, char separator)
{
    int prefix = format->traits & FORMAT_PREFIXED ? prefix_of(trial, format) : 0;
    if (prefix < 0)
        return;
    struct names names = {0};
    name_columns(format, prefix, &names);
    size_t most = format->traits & FORMAT_GENERIC ? names.count : 0;
    try_names(trial, (struct detected){{format, separator, most}, SIZE_MAX}, &names);
    names_free(&names);
}

static void try_format(struct trial *trial, const struct format *format)
{
    const char *delimiters;
    unsigned syntaxes = format_allowed(format, trial->reading->format, &delimiters);
    if (syntaxes & SYNTAX_JSON && trial->paths.count)
        try_names(trial, (struct detected){{format}, SIZE_MAX}, &trial->paths);
    char separators[8];
    snprintf(separators, sizeof separators, "%s%s", syntaxes & SYNTAX_DELIMITED ? delimiters : "",
             syntaxes & SYNTAX_BLANKS ? " " : "");
    for (const char *separator = separators; *separator; separator++)
        (format->columns ? try_fixed_columns : try_headers)(trial, format, *separator);
}

enum detection detect_layout(const struct reading *reading, const struct line_run *lines,
                             struct detected *detected)
{
    struct trial trial = {reading, lines};
    for (size_t line = 0; line < lines->count && trial.sample_count < DETECT_SAMPLE; line++) {
        struct slice text = line_run_get(lines, line);
        if (line_is_empty(text, ',') || line_is_empty(text, ';') || line_is_comment(text))
            continue;
        trial.sample[trial.sample_count++] = line;
        layout_read_paths(&trial.splitter, text, &trial.paths);
    }
    for (const struct format *format = formats; format->name; format++)
        if (trial.best_score < trial.sample_count)
            try_format(&trial, format);
    splitter_free(&trial.splitter);
    names_free(&trial.paths);

    *detected = trial.best;
    if (trial.best_score)
        return DETECTED;
    if (!trial.sample_count || (trial.sample_count == 1 && trial.has_header))
        return DETECTED_NO_ROWS;
    struct slice first = line_run_get(lines, trial.sample[0]);
    if (trial.explanation_rank >= RANK_NO_FIELD)
        error_record("%s", trial.explanation);
    else
        error_record("cannot tell the format from lines like '%.*s': expected server,client or a "
                     "known log; see --format, or name the fields",
                     SLICE_SHOWN(first));
    return trial.sample_count == DETECT_SAMPLE ? DETECTED_NOTHING : DETECTED_NOT_YET;
}

enum role detect_known_layout(const struct reading *reading, const struct format *format,
                              struct slice directive, struct layout *layout)
{
    struct names names = {0};
    if (format->directive)
        layout_read_header(slice_after(directive, strlen(format->directive) + 1), layout->separator,
                           &names);
    else
        name_columns(format, 0, &names);
    layout->format = format;
    layout->column_count = layout->separator == SEPARATOR_BLANKS ? 0 : names.count;
    enum role missing = layout_resolve(layout, &names, reading->fields);
    names_free(&names);
    return missing != ROLE_COUNT ? missing : lacking(layout, reading, 0);
}
