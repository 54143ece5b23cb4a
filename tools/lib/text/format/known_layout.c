#include "text/format/known_layout.h"

#include "text/format/prefix_columns.h"

enum role known_layout_lacks(const struct layout *layout, const struct read_options *reading,
                             size_t fields)
{
    const struct format *format = layout->format;
    if (reading->purpose == READ_KEYS)
        return ROLE_COUNT;
    if (!layout_has(layout, ROLE_CLIENT))
        return ROLE_CLIENT;
    if (!format_is_generic(format) && !format->directive && !reading->fields[ROLE_TIME] &&
        !layout_has(layout, ROLE_TIME))
        return ROLE_TIME;
    if (layout_has(layout, ROLE_SERVER) || reading->fields[ROLE_SERVER])
        return ROLE_COUNT;
    /* Taking the file's name is right only if no field could be the server, or if files are being
     * compared. */
    size_t used = 1U + layout_has(layout, ROLE_TIME) + layout_has(layout, FIELD_TIME_OF_DAY);
    bool by_file = format_is_generic(format) ? reading->several_files || fields <= used
                                             : format->directive || !format->fields[ROLE_SERVER];
    return by_file ? ROLE_COUNT : ROLE_SERVER;
}

/* A W3C log has spaces between its names even if it has tabs between its values. */
void known_layout_read_names(const struct format *format, struct slice text, char separator,
                             struct names *names)
{
    bool spaced = format->directive && format->syntaxes & SYNTAX_BLANKS;
    layout_read_header(text, spaced ? SEPARATOR_BLANKS : separator, names);
}

enum role known_layout_set(const struct read_options *reading, const struct format *format,
                           struct slice line, struct layout *layout)
{
    struct names names = {};
    struct prefix_columns shifts;
    if (!prefix_columns_find(format, line, &shifts))
        return ROLE_TIME;
    if (format->directive)
        known_layout_read_names(format, slice_after(line, strlen(format->directive) + 1),
                                layout->separator, &names);
    else
        prefix_columns_name(format, shifts, &names);
    layout->format = format;
    layout->column_count = format->traits & FORMAT_PREFIXED ? 0 : names.count;
    enum role missing = layout_resolve(layout, &names, reading->fields);
    names_free(&names);
    return missing != ROLE_COUNT ? missing : known_layout_lacks(layout, reading, 0);
}

bool known_layout_shift(const struct read_options *reading, struct slice line,
                        struct layout *layout)
{
    struct layout fresh = *layout;
    bool changed = layout->format->traits & FORMAT_PREFIXED &&
                   known_layout_set(reading, layout->format, line, &fresh) == ROLE_COUNT &&
                   memcmp(fresh.columns, layout->columns, sizeof fresh.columns) != 0;
    if (changed)
        *layout = fresh;
    return changed;
}
