#include "text/detect/detect.h"

#include "text/detect/infer.h"
#include "text/detect/refusal.h"
#include "text/scan/fields.h"

#include <ctype.h>
#include <stdio.h>

/* How far down a header may be, under titles and comments, and how many samples are taken of a log
 * that opens with lines which are not requests. */
constexpr int HEADER_DEPTH = 24;
constexpr int MOST_SAMPLES = 64;

struct search {
    struct layout_scores scores;
    struct names paths, keys; /* of the lines that are JSON, and of those with key=value */
    bool is_json;
    bool has_words; /* if not, patterns are not worth compiling */
    bool has_prefixes;
    char objection[900]; /* to the best layout so far; empty if there is none */
    bool is_other_log;   /* a known one, but without a field that was asked for */
    bool header_certain; /* which rules out the tables that have none */
};

static bool has_shared_column(const struct layout *layout)
{
    for (unsigned a = 0; layout->separator && a < FIELD_KIND; a++)
        for (unsigned b = 0; b < a; b++)
            if (layout_has(layout, a) && layout->columns[a] == layout->columns[b])
                return true;
    return false;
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

/* A field of JSON may be in few of the lines. */
static struct slice find_tested(struct layout_scores *scores, struct layout *layout,
                                const struct names *names)
{
    struct slice unknown = layout_resolve_tested(layout, names, scores->reading);
    if (!unknown.size || layout->separator || layout->pattern)
        return unknown;
    struct names all = {};
    for (size_t line = 0; line < scores->lines->count; line++) {
        if (layout->has_pairs)
            layout_read_keys(layout_score_line(scores, line), &all);
        else
            layout_read_paths(&scores->splitter, layout_score_line(scores, line), &all);
    }
    unknown = layout_resolve_tested(layout, &all, scores->reading);
    names_free(&all);
    return unknown;
}

/* Loggers write 3, 6 or 9 decimals, and spreadsheets as many as fit. */
static void note_objection(struct search *search, const struct names *names)
{
    struct detected *best = &search->scores.best;
    struct slice unknown = find_tested(&search->scores, &best->layout, names);
    bool may_be_days = best->layout.separator && best->header_line != SIZE_MAX &&
                       best->decimals > 4 && best->decimals != 6 && best->decimals != 9 &&
                       !search->scores.reading->time_format;
    if (unknown.size)
        refusal_for_field(unknown, names);
    else if (may_be_days)
        error_record("its times could be seconds, or a spreadsheet's days: give "
                     "--time-format " TIMESTAMP_SECONDS " or --time-format " TIMESTAMP_SPREADSHEET);
    snprintf(search->objection, sizeof search->objection, "%s",
             unknown.size || may_be_days ? error_message() : "");
}

static void try_names(struct search *search, struct detected candidate, const struct names *names,
                      int rank_if_missing)
{
    struct layout_scores *scores = &search->scores;
    struct layout *layout = &candidate.layout;
    const struct format *format = layout->format;
    const struct read_options *reading = scores->reading;
    bool keys = reading->purpose == READ_KEYS;
    layout->prefixed = scores->prefixed;
    layout->has_keys = keys;
    enum role missing = layout_resolve(layout, names, reading->fields);
    /* Suricata's fields have usual names, so only its kind tells it from other JSON. */
    if (format->ports[0] && format->kind && layout_is_json(layout) &&
        !layout_has(layout, FIELD_KIND))
        return;
    if (missing == ROLE_COUNT && !format->columns && !keys && format_is_generic(format))
        missing = infer_fields(scores, layout, names);
    if (missing == ROLE_COUNT)
        missing = known_layout_lacks(layout, reading, names->count);

    if (missing == ROLE_COUNT &&
        (keys ? holds_requests(scores, candidate, names) : !has_shared_column(layout))) {
        if (layout_score_enter(scores, candidate))
            note_objection(search, names);
    } else if (missing != ROLE_COUNT && keys && layout->pattern && !format_is_generic(format)) {
        if (search->is_other_log || !holds_requests(scores, candidate, names))
            return;
        search->is_other_log = true;
        refusal_for_role(reading, missing, names);
        layout_score_explain(scores, 2 * REASON_NAMED);
    } else if (missing != ROLE_COUNT && !format->columns &&
               (format_is_generic(format) || format->directive)) {
        refusal_for_role(reading, missing, names);
        layout_score_explain(scores, rank_if_missing);
    }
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

static bool is_all_words(struct slice text)
{
    for (size_t at = 0; at < text.size; at++)
        if (!isalpha((unsigned char)text.data[at]) && !(text.data[at] & 0x80) &&
            !strchr(" _-\"", text.data[at]))
            return false;
    return true;
}

/* For a reader of whole rows. No name comes again in its column, and either one is a usual name,
 * or a word stands above a column in which no row has only words. */
static bool looks_like_header(struct layout_scores *scores, char separator,
                              const struct names *names)
{
    static const char *const usual[] = {"id", "name", "title", "type", "key", "value", "date"};
    uint64_t unlike = 0;
    bool has_usual = false;
    for (uint32_t i = 0; i < names->count && i < 64; i++) {
        unlike |= (uint64_t)(names->count > 1 && names_get(names, i).size) << i;
        for (size_t j = 0; j < countof(usual); j++)
            has_usual |= slice_equals_any_case(names_get(names, i), slice_of(usual[j]));
    }
    uint64_t filled = 0;
    for (size_t row = 1; row < scores->sample_count; row++) {
        struct slice rest = layout_score_line(scores, scores->sample[row]);
        for (uint32_t i = 0; rest.data && i < names->count && i < 64; i++) {
            struct slice cell = slice_trim(fields_take(&rest, separator, &(bool){false}));
            if (cell.size && slice_equals(cell, names_get(names, i)))
                return false;
            filled |= (uint64_t)(cell.size > 0) << i;
            unlike &= ~((uint64_t)(cell.size && is_all_words(cell)) << i);
        }
    }
    for (uint32_t i = 0; i < names->count && i < 64; i++)
        unlike &= ~((uint64_t)!is_all_words(names_get(names, i)) << i);
    return has_usual || unlike & filled;
}

/* Whether the line cannot be a row, since it names a field that was asked for, or usual ones. */
static bool is_certain_header(struct layout_scores *scores, struct detected candidate,
                              const struct names *names)
{
    const struct read_options *reading = scores->reading;
    struct layout *layout = &candidate.layout;
    size_t next = 0;
    while (next < scores->sample_count && scores->sample[next] <= candidate.header_line)
        next++;
    struct names row = {};
    if (next < scores->sample_count)
        layout_read_header(layout_score_line(scores, scores->sample[next]), layout->separator,
                           &row);
    bool aligned = !row.count || row.count == names->count;
    bool likely = reading->guess_header && next == 1 && layout->separator != SEPARATOR_BLANKS &&
                  looks_like_header(scores, layout->separator, names);
    names_free(&row);

    int known = 0;
    layout_resolve(layout, names, (const char *[ROLE_COUNT]){});
    for (unsigned role = 0; role < ROLE_COUNT; role++)
        known += layout_has(layout, role);
    layout_resolve(layout, names, reading->fields);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        known += 2 * (is_asked_by_name(reading, role) && layout_has(layout, role));
    for (size_t i = 0; i < reading->where.count; i++)
        known +=
            2 * (names_find(names, read_condition_field(reading->where.items[i])) != NAMES_ABSENT);
    for (size_t i = 0; i < reading->extras.count; i++)
        known += 2 * (names_find(names, slice_of(reading->extras.items[i])) != NAMES_ABSENT);
    bool any_text = reading->text_clients || reading->purpose == READ_KEYS;
    return aligned && (known > any_text || likely);
}

static bool has_separator(struct slice text)
{
    return memchr(text.data, '\t', text.size) || memchr(text.data, ';', text.size) ||
           memchr(text.data, '|', text.size);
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
    bool is_told = scores->reading->header == HEADER_ALWAYS && !lone &&
                   (names.count > 1 || !has_separator(text));
    if (declared || is_told || (!has_number_or_address(&names) && !lone)) {
        bool certain =
            declared || is_told || (!comment && is_certain_header(scores, candidate, &names));
        search->header_certain |= certain;
        /* Any text passes for a key, so there a wrong guess would lose a row unnoticed. */
        const struct read_options *reading = scores->reading;
        if (certain || reading->purpose == READ_REQUESTS ||
            is_asked_by_name(reading, ROLE_CLIENT) || is_asked_by_name(reading, ROLE_SERVER))
            try_names(search, candidate, &names,
                      certain           ? REASON_NAMED
                      : names.count > 1 ? REASON_NO_FIELD
                                        : REASON_NONE);
    }
    names_free(&names);
}

/* A spreadsheet's header may have line ends in its cells. Returns the last line of it. */
static size_t extend_header(const struct line_run *lines, size_t line, char separator,
                            struct slice *text)
{
    for (size_t last = line; last < lines->count && last < HEADER_DEPTH; last++) {
        bool open = false;
        struct slice whole = slice_between(text->data, slice_end(line_run_get(lines, last)));
        for (struct slice rest = whole; rest.data;)
            fields_take(&rest, separator, &open);
        if (!open) {
            *text = whole;
            return last;
        }
    }
    return line;
}

static void try_headers(struct search *search, const struct format *format, char separator)
{
    const struct line_run *lines = search->scores.lines;
    int rule = format->directive ? HEADER_IF_CLEAR : search->scores.reading->header;
    for (size_t line = 0; line < lines->count && line < HEADER_DEPTH; line++) {
        if (rule == HEADER_NEVER || (rule == HEADER_ALWAYS && line != search->scores.sample[0]))
            continue;
        struct slice text = layout_score_line(&search->scores, line);
        bool comment = line_is_comment(text);
        size_t skip = format->directive ? strlen(format->directive) + 1 : comment;
        if (text.size <= skip || text.size > 1 << 20 || slice_starts_with(slice_trim(text), "{") ||
            (format->directive && !slice_starts_with(text, format->directive)))
            continue;
        size_t last = comment || separator == SEPARATOR_BLANKS
                          ? line
                          : extend_header(lines, line, separator, &text);
        try_header(search, (struct detected){{format, separator}, last}, slice_after(text, skip),
                   comment);
        if (format->directive)
            break; /* the reader follows later ones as it meets them */
    }
}

/* With only numbers to go by, a separator must give most lines the same number of columns. */
static bool separates_evenly(struct layout_scores *scores, char separator)
{
    size_t columns = fields_count(layout_score_line(scores, scores->sample[0]), separator);
    size_t alike = 0;
    for (size_t i = 0; i < scores->sample_count; i++)
        alike += fields_count(layout_score_line(scores, scores->sample[i]), separator) == columns;
    return columns > 1 && 2 * alike > scores->sample_count;
}

static void try_fixed_columns(struct search *search, const struct format *format, char separator)
{
    struct layout_scores *scores = &search->scores;
    bool by_number = !*format->columns;
    bool last_resort = separator == SEPARATOR_BLANKS || scores->reading->format;
    if ((format_is_generic(format) && search->header_certain) ||
        (by_number && (last_resort ? 2 * scores->best_score > scores->sample_count
                                   : !separates_evenly(scores, separator))))
        return;
    struct names names = {};
    known_layout_name_columns(format, &names);
    size_t most = format_is_generic(format) ? names.count : 0;
    try_names(search, (struct detected){{format, separator, most}, SIZE_MAX}, &names, REASON_NONE);
    names_free(&names);
}

static void try_pattern(struct search *search, const struct format *format,
                        const struct pattern *pattern)
{
    try_names(search, (struct detected){{format, .pattern = pattern}, SIZE_MAX}, &pattern->groups,
              REASON_NAMED);
}

/* The query strings in a known log do not make it one of key=value. */
static bool may_have_pairs(const struct search *search)
{
    const struct read_options *reading = search->scores.reading;
    for (enum role role = 0; search->is_other_log && role < ROLE_COUNT; role++)
        if (reading->fields[role] && is_asked_by_name(reading, role) &&
            names_find(&search->keys, slice_of(reading->fields[role])) == NAMES_ABSENT)
            return false;
    return search->keys.count > 1 && !search->is_json;
}

static void try_named_fields(struct search *search, const struct format *format, unsigned syntaxes)
{
    if (syntaxes & SYNTAX_JSON && search->is_json)
        try_names(search, (struct detected){{format}, SIZE_MAX}, &search->paths, REASON_NAMED);
    if (syntaxes & SYNTAX_PAIRS && may_have_pairs(search))
        try_names(search, (struct detected){{format, .has_pairs = true}, SIZE_MAX}, &search->keys,
                  REASON_NO_FIELD);
    if (syntaxes & SYNTAX_PATTERN && search->has_words)
        try_pattern(search, format, known_layout_pattern(format));
}

static void try_tables(struct search *search, const struct format *format, unsigned syntaxes,
                       const char *delimiters)
{
    char separators[8];
    snprintf(separators, sizeof separators, "%s%s",
             syntaxes & SYNTAX_DELIMITED ? delimiters
             : syntaxes & SYNTAX_TABS    ? "\t"
                                         : "",
             syntaxes & SYNTAX_BLANKS ? " " : "");
    for (const char *separator = separators; *separator; separator++)
        (format->columns ? try_fixed_columns : try_headers)(search, format, *separator);
}

/* Columns are numbered from the start of the whole line. */
static void try_format(struct search *search, const struct format *format)
{
    const struct read_options *reading = search->scores.reading;
    const char *delimiters;
    unsigned syntaxes = format_allowed(format, reading->format, &delimiters);
    bool by_number = false;
    for (enum role role = 0; role < ROLE_COUNT; role++)
        by_number |= reading->fields[role] && is_digit(*reading->fields[role]);
    search->scores.prefixed = true;
    try_named_fields(search, format, syntaxes);
    if (search->has_prefixes && !by_number)
        try_tables(search, format, syntaxes, delimiters);
    search->scores.prefixed = false;
    try_tables(search, format, syntaxes, delimiters);
}

static void survey_sample(struct search *search)
{
    constexpr size_t FEWEST_WORDS = 4;
    struct layout_scores *scores = &search->scores;
    size_t prefixes = 0;
    scores->prefixed = true;
    for (size_t i = 0; i < scores->sample_count; i++) {
        struct slice line = layout_score_line(scores, scores->sample[i]);
        prefixes += line.size < line_run_get(scores->lines, scores->sample[i]).size;
        bool is_json = layout_read_paths(&scores->splitter, line, &search->paths);
        search->is_json |= is_json;
        search->has_words |= !is_json && fields_count(line, SEPARATOR_BLANKS) >= FEWEST_WORDS;
        layout_read_keys(line, &search->keys);
        if (search->keys.count && line_prefix_time(&scores->splitter.matcher,
                                                   line_run_get(scores->lines, scores->sample[i]))
                                      .data)
            names_add(&search->keys, slice_of(PREFIX_TIME));
    }
    search->has_prefixes = 2 * prefixes > scores->sample_count;
}

/* A --pattern is for the whole line, since it may want the prefix. */
static void try_formats(struct search *search, bool generic_too)
{
    struct layout_scores *scores = &search->scores;
    if (scores->reading->pattern) {
        scores->prefixed = true;
        if (scores->reading->log_format)
            try_pattern(search, &users_format, scores->reading->pattern);
        scores->prefixed = false;
        try_pattern(search, &users_format, scores->reading->pattern);
        return;
    }
    survey_sample(search);
    for (const struct format *format = formats; format->name; format++)
        if (scores->best_score < scores->sample_count &&
            (generic_too || !format_is_generic(format)))
            try_format(search, format);
}

/* Such a log may go on for long about other things than requests. */
static bool has_kinds(const struct names *paths)
{
    for (const struct format *format = formats; format->name; format++)
        if (format->kind && format->syntaxes == SYNTAX_JSON &&
            names_find(paths, read_condition_field(format->kind)) != NAMES_ABSENT)
            return true;
    return false;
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
    for (int i = 1;
         (i < MOST_SAMPLES || reading->pattern) && !scores->best_score && next < lines->count;
         i++) {
        next = layout_score_take_sample(scores, next);
        try_formats(&search, false);
    }
    bool is_patient = reading->format || reading->pattern || has_kinds(&search.paths);
    splitter_free(&scores->splitter);
    names_free(&search.paths);
    names_free(&search.keys);

    *detected = scores->best;
    if (*search.objection) {
        error_record("%s", search.objection);
        return rows < DETECT_SAMPLE && !detected->layout.separator ? DETECTED_NOT_YET
                                                                   : DETECTED_NOTHING;
    }
    if (scores->best_score)
        return DETECTED;
    if (!rows || (rows == 1 && search.header_certain && scores->reason_rank < REASON_NAMED))
        return DETECTED_NO_ROWS;
    refusal_for_lines(scores, first);
    bool may_wait = rows < DETECT_SAMPLE || (is_patient && next == lines->count);
    return may_wait ? DETECTED_NOT_YET : DETECTED_NOTHING;
}
