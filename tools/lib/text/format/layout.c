#include "text/format/layout.h"

#include "base/number.h"
#include "text/scan/address.h"
#include "text/scan/fields.h"

#include <ctype.h>

constexpr int MOST_COLUMNS = 1 << 16;

/* How far a quoted field may run over lines. A stray quote must not swallow the file. */
constexpr int MOST_QUOTED_LINES = 100;
constexpr int MOST_QUOTED_BYTES = 1 << 20;

/* "Client IP", "client-ip" and "CLIENT_IP" are one name. */
static bool is_same_name(struct slice a, struct slice b)
{
    for (size_t at = 0; a.size == b.size && at < a.size; at++) {
        bool both_join = strchr(" _-", a.data[at]) && strchr(" _-", b.data[at]);
        if (!both_join && tolower((unsigned char)a.data[at]) != tolower((unsigned char)b.data[at]))
            return false;
    }
    return a.size == b.size;
}

static bool find_field(struct layout *layout, unsigned field, const struct names *names,
                       struct slice name, bool asked)
{
    uint64_t number;
    uint32_t found = names_find(names, name);
    for (uint32_t i = 0; found == NAMES_ABSENT && i < names->count; i++)
        if (is_same_name(names_get(names, i), name))
            found = i;
    if (!layout->separator) {
        /* A path that is asked for may lead through arrays, or be absent from the first lines. */
        bool usable = (found != NAMES_ABSENT || asked) &&
                      slice_to_string(found != NAMES_ABSENT ? names_get(names, found) : name,
                                      layout->paths[field], LAYOUT_PATH_SIZE);
        layout->columns[field] = usable ? 0 : NO_COLUMN;
    } else if (asked && number_parse_count(name, &number)) {
        layout->columns[field] = number && number <= MOST_COLUMNS ? (int)number - 1 : NO_COLUMN;
    } else {
        layout->columns[field] = found < MOST_COLUMNS ? (int)found : NO_COLUMN;
    }
    return layout_has(layout, field);
}

static bool find_role(struct layout *layout, enum role role, const struct names *names,
                      struct slice name, bool asked)
{
    if (role != ROLE_TIME || !memchr(name.data, '+', name.size) ||
        names_find(names, name) != NAMES_ABSENT)
        return find_field(layout, role, names, name, asked);
    struct slice date = slice_cut(&name, '+');
    if (find_field(layout, ROLE_TIME, names, date, asked) &&
        find_field(layout, FIELD_TIME_OF_DAY, names, name, asked))
        return true;
    layout->columns[ROLE_TIME] = NO_COLUMN;
    return false;
}

static bool find_any(struct layout *layout, enum role role, const struct names *names,
                     const char *choices)
{
    for (struct slice rest = slice_of(choices ? choices : ""); rest.size;)
        if (find_role(layout, role, names, slice_cut(&rest, '|'), false))
            return true;
    return false;
}

void layout_prefer(struct layout *layout, enum role role, const struct names *names,
                   const char *choices)
{
    struct layout moved = *layout;
    if (find_any(&moved, role, names, choices))
        *layout = moved;
}

/* In a known log, "server" and "client" mean its own names for those, unless it has such fields. */
static const char *meaning_of(const struct format *format, const struct names *names,
                              const char *asked)
{
    if (format->traits & FORMAT_GENERIC || names_find(names, slice_of(asked)) != NAMES_ABSENT)
        return nullptr;
    return !strcmp(asked, "server")   ? format->fields[ROLE_SERVER]
           : !strcmp(asked, "client") ? format->fields[ROLE_CLIENT]
                                      : nullptr;
}

enum role layout_resolve(struct layout *layout, const struct names *names,
                         const char *const asked[ROLE_COUNT])
{
    enum role missing = ROLE_COUNT;
    for (int field = 0; field < FIELD_COUNT; field++)
        layout->columns[field] = NO_COLUMN;
    for (enum role role = ROLE_COUNT; role--;) {
        const char *const *usual = layout->format->fields;
        if (!asked[role])
            find_any(layout, role, names, usual[role]);
        else if (strcmp(asked[role], FIELD_NONE) != 0 &&
                 !find_any(layout, role, names, meaning_of(layout->format, names, asked[role])) &&
                 !find_role(layout, role, names, slice_of(asked[role]), true))
            missing = role;
    }
    unsigned traits = layout->format->traits;
    struct slice kind = slice_of(layout->format->kind ? layout->format->kind : "time");
    if (layout->format->kind || traits & FORMAT_PREFIXED)
        find_field(layout, FIELD_KIND, names, slice_cut(&kind, '='), false);
    layout->own_client = !(traits & FORMAT_GENERIC) &&
                         (!asked[ROLE_CLIENT] || strcmp(asked[ROLE_CLIENT], "client") == 0);

    return missing;
}

bool layout_is_other_kind(const struct layout *layout, struct slice kind)
{
    return layout->format->kind && kind.data &&
           !slice_starts_with(kind, strchr(layout->format->kind, '=') + 1);
}

struct slice layout_bare_client(const struct layout *layout, struct slice text)
{
    struct slice first = layout->own_client ? slice_trim(slice_cut(&text, ',')) : text;
    return layout_has_client_port(layout) ? address_without_port(first) : first;
}

bool line_is_empty(struct slice line, char separator)
{
    for (size_t at = 0; at < line.size; at++)
        if (!is_blank(line.data[at]) && line.data[at] != separator)
            return false;
    return true;
}

void layout_read_header(struct slice line, char separator, struct names *names)
{
    struct buffer copies = {};
    bool open = false;
    while (line.data && names->count < MOST_COLUMNS) {
        struct slice field = fields_take(&line, separator, &open);
        copies.size = 0;
        buffer_reserve(&copies, field.size);
        uint32_t column = names->count;
        if (names_add(names, fields_clean(field, separator, &copies)) != column) {
            copies.size = 0;
            buffer_printf(&copies, "\n%u", column);
            names_add(names, buffer_slice(&copies));
        }
    }
    buffer_free(&copies);
}

static struct json *json_of(struct splitter *splitter)
{
    if (!splitter->json && !(splitter->json = json_create()))
        memory_charge(SIZE_MAX);
    return splitter->json;
}

static void add_path(void *names, unsigned path, const char *text, size_t size)
{
    (void)path;
    names_add(names, (struct slice){text, size});
}

bool layout_read_paths(struct splitter *splitter, struct slice line, struct names *names)
{
    return slice_starts_with(slice_trim(line), "{") &&
           !json_list_paths(json_of(splitter), line.data, line.size, add_path, names);
}

static void store_value(void *context, unsigned field, const char *text, size_t size)
{
    struct record *record = context;
    if (!record->fields[field].data) {
        record->fields[field] = (struct slice){text, size};
        return;
    }
    record->several |= record->more.count && record->more_role != field;
    array_add(&record->more, (struct slice){text, size});
    record->more_role = field;
}

static const struct json_plan *plan_of(const struct layout *layout, struct splitter *splitter)
{
    const char *paths[FIELD_COUNT];
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        paths[field] = layout_has(layout, field) ? layout->paths[field] : nullptr;
    json_plan_set(&splitter->plan, paths, FIELD_COUNT);
    return &splitter->plan;
}

void layout_split_ahead(const struct layout *layout, struct splitter *splitter,
                        const struct line_run *lines)
{
    constexpr int FEWEST_LINES = 4;
    splitter->found.count = 0;
    if (layout->separator || lines->count < lines->next + FEWEST_LINES ||
        lines->ends[lines->count - 1] >= JSON_MOST_BYTES_AT_ONCE ||
        plan_of(layout, splitter)->repeating)
        return;
    array_resize(&splitter->found, lines->count);
    json_find_in_lines(json_of(splitter), lines->text, lines->ends + lines->next,
                       lines->count - lines->next, &splitter->plan,
                       splitter->found.items + lines->next);
    for (size_t line = lines->next; layout_has(layout, FIELD_KIND) && line < lines->count; line++) {
        struct json_values *found = &splitter->found.items[line];
        found->usual =
            found->usual && !layout_is_other_kind(layout, (struct slice){found->texts[FIELD_KIND],
                                                                         found->sizes[FIELD_KIND]});
    }
}

/* `found` has the line's values, unless it is null. */
static bool split_json(const struct layout *layout, struct splitter *splitter, struct slice line,
                       const struct json_values *found)
{
    struct record *record = &splitter->record;
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        record->fields[field] =
            found ? (struct slice){found->texts[field], found->sizes[field]} : (struct slice){};
    record->several = false;
    const char *fault = found ? nullptr
                              : json_find(json_of(splitter), line.data, line.size,
                                          plan_of(layout, splitter), store_value, record);
    if (fault)
        return error_set("not a JSON object (%s)", fault);
    return !record->several || error_set("more than one field has several values");
}

/* As scan_kernel's split. Empty fields past the expected ones, which spreadsheets add, do not
 * count. */
static size_t split_with_care(const struct layout *layout, struct slice line, size_t wanted,
                              uint32_t *ends, bool *open)
{
    size_t count = 0;
    size_t counted = 0;
    bool blanks = layout->separator == SEPARATOR_BLANKS;
    for (struct slice rest = line; rest.data && !(blanks && count == wanted);) {
        struct slice field = fields_take(&rest, layout->separator, open);
        if (count < wanted)
            ends[count] = (uint32_t)(slice_end(field) - line.data);
        if (++count <= layout->column_count || count <= wanted || slice_trim(field).size)
            counted = count;
    }
    return counted;
}

static enum split split_columns(const struct layout *layout, struct splitter *splitter,
                                struct slice line)
{
    size_t wanted = layout->separator == SEPARATOR_BLANKS && layout->column_count
                        ? layout->column_count + 1
                        : 0;
    for (int field = 0; field < FIELD_COUNT; field++)
        if (layout->columns[field] >= (int)wanted)
            wanted = (size_t)layout->columns[field] + 1;
    array_reserve(&splitter->ends, 1 + wanted + SPLIT_SLACK);
    uint32_t *ends = splitter->ends.items + 1;
    ends[-1] = UINT32_MAX;

    bool open = false;
    size_t most = layout->column_count ? layout->column_count : SIZE_MAX;
    size_t count = splitter->kernel->split(line, layout->separator, wanted, ends);
    bool quoting = !layout->format->directive; /* Zeek logs have none, and W3C logs seldom */
    if (!count || count > most || (!quoting && count < most))
        count = split_with_care(layout, line, wanted, ends, quoting ? &open : nullptr);
    if (!quoting && count > most)
        count = split_with_care(layout, line, wanted, ends, &open);
    /* Most TSV has no quoting, so there a quote that upsets the columns is only a character. */
    if (layout->separator == '\t' && (open || count < layout->column_count)) {
        count = split_with_care(layout, line, wanted, ends, nullptr);
        open = false;
    }
    if (open) {
        error_record("a quote is never closed");
        return layout->separator == SEPARATOR_BLANKS ? SPLIT_BAD : SPLIT_OPEN_QUOTE;
    }
    if (count > most) {
        error_record("it has more than the %zu field%s expected", most, most == 1 ? "" : "s");
        return SPLIT_BAD;
    }
    for (int field = 0; field < FIELD_COUNT; field++) {
        int column = layout->columns[field];
        splitter->record.fields[field] =
            (size_t)column < count ? slice_between(line.data + (uint32_t)(ends[column - 1] + 1),
                                                   line.data + ends[column])
                                   : (struct slice){};
    }
    struct slice time = splitter->record.fields[FIELD_KIND];
    if (layout_has(layout, FIELD_KIND) &&
        !(time.data && timestamp_is_bracketed(slice_trim(time)))) {
        error_record("it has no time in brackets");
        return SPLIT_BAD;
    }
    return SPLIT_DONE;
}

static enum split split_line(const struct layout *layout, struct splitter *splitter,
                             struct slice line, const struct json_values *found)
{
    if (!splitter->kernel)
        splitter->kernel = CPU_CHOOSE(scan_kernel);
    splitter->record.more.count = 0;
    /* Room for a few copies of every field, between margins that vector loads may read. */
    splitter->copies.size = READ_SLACK;
    buffer_reserve(&splitter->copies, 4 * line.size);
    if (layout->separator)
        return split_columns(layout, splitter, line);
    return split_json(layout, splitter, line, found) ? SPLIT_DONE : SPLIT_BAD;
}

enum split layout_split(const struct layout *layout, struct splitter *splitter, struct slice line)
{
    return split_line(layout, splitter, line, nullptr);
}

enum split layout_split_lines(const struct layout *layout, struct splitter *splitter,
                              const struct line_run *lines, size_t *line, struct slice *text)
{
    bool found = *line < splitter->found.count && splitter->found.items[*line].usual;
    enum split split =
        split_line(layout, splitter, *text, found ? &splitter->found.items[*line] : nullptr);
    for (size_t last = *line + 1; split == SPLIT_OPEN_QUOTE && last < lines->count; last++) {
        struct slice more = line_run_get(lines, last);
        if (last - *line > MOST_QUOTED_LINES || slice_end(more) - text->data > MOST_QUOTED_BYTES)
            return SPLIT_BAD;
        const char *quote = memchr(more.data, '"', more.size);
        if (!quote)
            continue;
        /* A quote that runs into text opens a field of a new row: this one was cut short. */
        if (quote[1] != '"' && quote[1] != layout->separator && quote[1] != '\n' &&
            !is_blank(quote[1]))
            return SPLIT_BAD;
        *text = slice_between(text->data, slice_end(more));
        split = layout_split(layout, splitter, *text);
        if (split == SPLIT_DONE)
            *line = last;
    }
    return split;
}

static struct slice cleaned(const struct layout *layout, struct splitter *splitter, unsigned field)
{
    struct slice text = splitter->record.fields[field];
    if (!text.data)
        return (struct slice){"", 0};
    return layout->separator ? fields_clean(text, layout->separator, &splitter->copies) : text;
}

struct slice layout_text(const struct layout *layout, struct splitter *splitter, enum role role)
{
    struct slice text = cleaned(layout, splitter, role);
    if (role != ROLE_TIME || !layout_has(layout, FIELD_TIME_OF_DAY))
        return text;
    struct slice time_of_day = cleaned(layout, splitter, FIELD_TIME_OF_DAY);
    char *joined = splitter->copies.data + splitter->copies.size;
    memcpy(joined, text.data, text.size);
    joined[text.size] = ' ';
    memcpy(joined + text.size + 1, time_of_day.data, time_of_day.size);
    splitter->copies.size += text.size + 1 + time_of_day.size;
    return (struct slice){joined, text.size + 1 + time_of_day.size};
}

void splitter_free(struct splitter *splitter)
{
    if (splitter->json)
        json_destroy(splitter->json);
    json_plan_free(&splitter->plan);
    array_free(&splitter->found);
    array_free(&splitter->ends);
    array_free(&splitter->record.more);
    buffer_free(&splitter->copies);
    *splitter = (struct splitter){};
}
