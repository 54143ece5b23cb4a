#include "text/scan/fields.h"

#include "text/scan/scan.h"

/* Returns the index after the quote that closes the one at `at`, or the line's size. CSV doubles a
 * quote to escape it, which reads here as closing and opening again. Logs use a backslash. */
static size_t past_quoted(struct slice line, size_t at, char separator, bool *open)
{
    for (at++; at < line.size; at++) {
        if (line.data[at] == '\\' && separator == SEPARATOR_BLANKS)
            at++;
        else if (line.data[at] == '"' && (++at == line.size || line.data[at] != '"'))
            return at;
    }
    *open = true;
    return line.size;
}

static bool ends_field(char byte, char separator)
{
    return byte == separator || (separator == SEPARATOR_BLANKS && byte == '\t');
}

struct slice fields_take(struct slice *line, char separator, bool *open)
{
    size_t at = 0;
    while (at < line->size && is_blank(line->data[at]) &&
           (separator == SEPARATOR_BLANKS || line->data[at] != separator))
        at++;
    if (open && at < line->size && line->data[at] == '"') {
        at = past_quoted(*line, at, separator, open);
    } else if (open && at < line->size && line->data[at] == '[' && separator == SEPARATOR_BLANKS) {
        const char *close = memchr(line->data + at, ']', line->size - at);
        at = close ? (size_t)(close - line->data) : at;
    }
    while (at < line->size && !ends_field(line->data[at], separator))
        at++;
    struct slice field = {line->data, at};
    bool last = at == line->size ||
                (separator == SEPARATOR_BLANKS && !slice_trim(slice_after(*line, at)).size);
    *line = last ? (struct slice){} : slice_after(*line, at + 1);
    return field;
}

size_t fields_count(struct slice line, char separator)
{
    size_t count = 0;
    for (bool open = false; line.data; count++)
        fields_take(&line, separator, &open);
    return count;
}

static bool is_wrapped(struct slice text, char open, char close)
{
    return text.size >= 2 && text.data[0] == open && text.data[text.size - 1] == close;
}

struct slice fields_unquote(struct slice field, char separator, struct buffer *copies)
{
    field = slice_trim(field);
    bool quoted = is_wrapped(field, '"', '"');
    if (!quoted && !(separator == SEPARATOR_BLANKS && is_wrapped(field, '[', ']')))
        return field;
    field = (struct slice){field.data + 1, field.size - 2};
    if (!quoted || !memchr(field.data, '"', field.size))
        return field;

    char *start = copies->data + copies->size;
    char escape = separator == SEPARATOR_BLANKS ? '\\' : '"';
    for (size_t at = 0; at < field.size; at++) {
        at += field.data[at] == escape && at + 1 < field.size && field.data[at + 1] == '"';
        copies->data[copies->size++] = field.data[at];
    }
    return slice_between(start, copies->data + copies->size);
}

struct slice fields_clean(struct slice field, char separator, struct buffer *copies)
{
    return slice_trim(fields_unquote(field, separator, copies));
}
