#include "text/format/splitter.h"

#include "text/format/line_prefix.h"
#include "text/scan/fields.h"

/* How far a quoted field may run over lines. A stray quote must not swallow the file. */
constexpr int MOST_QUOTED_LINES = 100;
constexpr int MOST_QUOTED_BYTES = 1 << 20;

/* Matches of an expression from one try at learning its words to the next. */
constexpr unsigned BETWEEN_LESSONS = 64;

struct slice splitter_strip(struct splitter *splitter, const struct layout *layout,
                            struct slice line)
{
    splitter->record.whole = line;
    if (layout->prefixed)
        line = line_prefix_strip(&splitter->matcher, line, &splitter->record.container);
    splitter->record.body = line;
    return line;
}

static bool is_other_kind(const struct format *format, struct slice kind)
{
    const char *equals = strchr(format->kind, '=');
    return slice_starts_with(kind, equals + 1) == (equals[-1] == '!');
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
    for (unsigned field = 0; field < layout->field_count; field++)
        paths[field] = layout_has(layout, field) ? layout->paths[field] : nullptr;
    json_plan_set(&splitter->plan, paths, layout->field_count);
    return &splitter->plan;
}

/* Goes by the shape of one of the first lines, if nearly all have it. */
static bool split_by_shape(struct splitter *splitter, const struct line_run *lines)
{
    constexpr size_t TRIED = 3;
    constexpr unsigned REST = 16;
    const struct scan_kernel *kernel = CPU_CHOOSE(scan_kernel);
    struct json_values *found = splitter->found.items + lines->next;
    if (splitter->shapeless_runs) {
        splitter->shapeless_runs--;
        return false;
    }
    struct json_shape shape;
    shape.step_count = 0;
    json_find_in_lines(json_of(splitter), lines->text, lines->ends + lines->next, TRIED + 1,
                       &splitter->plan, found);
    for (size_t i = 0; i < TRIED && !shape.step_count; i++) {
        if (found[i].usual)
            json_shape_learn(&shape, line_run_get(lines, lines->next + i), &found[i],
                             splitter->plan.wanted);
    }
    bool fits =
        shape.step_count && 4 * kernel->json_by_shape(lines, &shape, splitter->found.items) >
                                3 * (lines->count - lines->next);
    splitter->shapeless_runs = fits ? 0 : REST;
    return fits;
}

void layout_split_ahead(const struct layout *layout, struct splitter *splitter,
                        const struct line_run *lines)
{
    constexpr int FEWEST_LINES = 4;
    splitter->found.count = 0;
    if (!layout_is_json(layout) || layout->field_count > JSON_MOST_PATHS_AT_ONCE ||
        lines->count < lines->next + FEWEST_LINES ||
        lines->ends[lines->count - 1] >= JSON_MOST_BYTES_AT_ONCE ||
        plan_of(layout, splitter)->repeating)
        return;
    array_resize(&splitter->found, lines->count);
    if (!splitter->learns || !split_by_shape(splitter, lines))
        json_find_in_lines(json_of(splitter), lines->text, lines->ends + lines->next,
                           lines->count - lines->next, &splitter->plan,
                           splitter->found.items + lines->next);
    for (size_t line = lines->next; layout_has(layout, FIELD_KIND) && line < lines->count; line++) {
        struct json_values *found = &splitter->found.items[line];
        struct slice kind = {found->texts[FIELD_KIND], found->sizes[FIELD_KIND]};
        found->usual = found->usual && !(kind.data && is_other_kind(layout->format, kind));
    }
}

/* `found` has the line's values, unless it is null. */
static bool split_json(const struct layout *layout, struct splitter *splitter, struct slice line,
                       const struct json_values *found)
{
    struct record *record = &splitter->record;
    for (unsigned field = 0; field < layout->field_count; field++)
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
    for (unsigned field = 0; field < layout->field_count; field++)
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
    for (unsigned field = 0; field < layout->field_count; field++) {
        int column = layout->columns[field];
        splitter->record.fields[field] =
            (size_t)column < count ? slice_between(line.data + (uint32_t)(ends[column - 1] + 1),
                                                   line.data + ends[column])
                                   : (struct slice){};
    }
    return SPLIT_DONE;
}

static struct slice word_of(struct splitter *splitter, int number)
{
    struct slice rest = splitter->record.whole;
    struct slice word = {};
    for (bool open = false; number >= 0; number--)
        word = rest.data ? fields_take(&rest, SEPARATOR_BLANKS, &open) : (struct slice){};
    return word.data ? fields_clean(word, SEPARATOR_BLANKS, &splitter->copies) : word;
}

static bool split_by_pattern(const struct layout *layout, struct splitter *splitter,
                             struct slice line)
{
    struct word_places *words = &splitter->words;
    if (words->counts[0] &&
        word_places_split(words, layout, splitter->kernel, line, splitter->record.fields))
        return true;
    enum match match = pattern_match(layout->pattern, &splitter->matcher, line);
    if (match == MATCH_NO)
        error_record("it does not fit the %s format", layout->format->name);
    for (unsigned field = 0; match == MATCH_YES && field < layout->field_count; field++) {
        int column = layout->columns[field];
        splitter->record.fields[field] = column == NO_COLUMN ? (struct slice){}
                                         : column < FIRST_WORD
                                             ? matcher_group(&splitter->matcher, column + 1)
                                             : word_of(splitter, column - FIRST_WORD);
    }
    if (match == MATCH_YES && splitter->learns && splitter->matches++ % BETWEEN_LESSONS == 0)
        word_places_learn(words, layout, splitter->kernel, line, splitter->record.fields);
    return match == MATCH_YES;
}

/* Takes the next key=value or key="value", and passes over any other words. */
static bool take_pair(struct slice *rest, struct slice *key, struct slice *value)
{
    for (size_t at = 0, start = 0; at < rest->size; at++) {
        start = is_blank(rest->data[at]) ? at + 1 : start;
        if (rest->data[at] != '=' || at == start)
            continue;
        *key = (struct slice){rest->data + start, at - start};
        *rest = slice_after(*rest, at + 1);
        *value = (struct slice){rest->data, 0};
        if (rest->size && !is_blank(rest->data[0]))
            *value = fields_take(rest, SEPARATOR_BLANKS, &(bool){false});
        return true;
    }
    return false;
}

void layout_read_keys(struct slice line, struct names *names)
{
    for (struct slice key, value; take_pair(&line, &key, &value);)
        names_add(names, key);
}

/* Of two pairs with one key, the first counts. */
static bool split_pairs(const struct layout *layout, struct splitter *splitter, struct slice line)
{
    struct slice *fields = splitter->record.fields;
    bool has_pair = false;
    memset(fields, 0, layout->field_count * sizeof *fields);
    for (struct slice key, value; take_pair(&line, &key, &value); has_pair = true)
        for (unsigned field = 0; field < layout->field_count; field++)
            if (layout_has(layout, field) && !fields[field].data &&
                *layout->paths[field] == *key.data && slice_is(key, layout->paths[field]))
                fields[field] = (layout->has_keys ? fields_unquote : fields_clean)(
                    value, SEPARATOR_BLANKS, &splitter->copies);
    if (layout_has(layout, ROLE_TIME) && !strcmp(layout->paths[ROLE_TIME], PREFIX_TIME))
        fields[ROLE_TIME] = line_prefix_time(&splitter->matcher, splitter->record.whole);
    return has_pair || error_set("it has no key=value");
}

static enum split split_line(const struct layout *layout, struct splitter *splitter,
                             struct slice line, const struct json_values *found)
{
    if (!splitter->kernel)
        splitter->kernel = CPU_CHOOSE(scan_kernel);
    splitter->record.more.count = 0;
    /* Room for a few copies of every field, between margins that vector loads may read. */
    splitter->copies.size = READ_SLACK;
    buffer_reserve(&splitter->copies,
                   layout->field_count * (line.size + splitter->record.whole.size));
    if (layout->separator)
        return split_columns(layout, splitter, line);
    bool done = layout->pattern     ? split_by_pattern(layout, splitter, line)
                : layout->has_pairs ? split_pairs(layout, splitter, line)
                                    : split_json(layout, splitter, line, found);
    return done ? SPLIT_DONE : SPLIT_BAD;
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
    if (!layout->separator)
        return text;
    bool is_key = layout->has_keys && field != ROLE_TIME && field != FIELD_TIME_OF_DAY;
    return (is_key ? fields_unquote : fields_clean)(text, layout->separator, &splitter->copies);
}

struct slice layout_text(const struct layout *layout, struct splitter *splitter, unsigned field)
{
    struct slice text = cleaned(layout, splitter, field);
    if (field != ROLE_TIME || !layout_has(layout, FIELD_TIME_OF_DAY))
        return text;
    struct slice time_of_day = cleaned(layout, splitter, FIELD_TIME_OF_DAY);
    char *joined = splitter->copies.data + splitter->copies.size;
    memcpy(joined, text.data, text.size);
    joined[text.size] = ' ';
    memcpy(joined + text.size + 1, time_of_day.data, time_of_day.size);
    splitter->copies.size += text.size + 1 + time_of_day.size;
    return (struct slice){joined, text.size + 1 + time_of_day.size};
}

bool layout_is_other_kind(const struct layout *layout, struct splitter *splitter)
{
    const struct slice *fields = splitter->record.fields;
    if (!layout->format->kind)
        return false;
    return fields[FIELD_KIND].data
               ? is_other_kind(layout->format, cleaned(layout, splitter, FIELD_KIND))
               : !fields[ROLE_CLIENT].data && !fields[ROLE_SERVER].data;
}

void splitter_free(struct splitter *splitter)
{
    matcher_free(&splitter->matcher);
    if (splitter->json)
        json_destroy(splitter->json);
    json_plan_free(&splitter->plan);
    array_free(&splitter->found);
    array_free(&splitter->ends);
    array_free(&splitter->record.more);
    buffer_free(&splitter->copies);
    *splitter = (struct splitter){};
}
