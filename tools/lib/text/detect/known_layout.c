#include "text/detect/known_layout.h"

#include "text/format/log_format.h"

enum role known_layout_lacks(const struct layout *layout, const struct read_options *reading,
                             size_t fields)
{
    const struct format *format = layout->format;
    if (read_chooses_by_time(reading) && !layout_has(layout, ROLE_TIME))
        return ROLE_TIME;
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
    bool by_file = format->traits & FORMAT_BY_FILE || format->directive ||
                   (format_is_generic(format) && (reading->several_files || fields <= used));
    return by_file ? ROLE_COUNT : ROLE_SERVER;
}

/* A W3C log has spaces between its names even if it has tabs between its values. */
void known_layout_read_names(const struct format *format, struct slice text, char separator,
                             struct names *names)
{
    bool spaced = format->directive && format->syntaxes & SYNTAX_BLANKS;
    layout_read_header(text, spaced ? SEPARATOR_BLANKS : separator, names);
}

void known_layout_name_columns(const struct format *format, struct names *names)
{
    for (struct slice rest = slice_of(format->columns); rest.size;)
        names_add(names, slice_cut(&rest, ' '));
}

const struct pattern *known_layout_pattern(const struct format *format)
{
    struct log_format translated = {};
    log_format_translate_own(format->line, &translated);
    const struct pattern *pattern = pattern_get(buffer_slice(&translated.expression));
    log_format_free(&translated);
    return pattern;
}

bool known_layout_set(const struct read_options *reading, const struct format *format,
                      struct slice line, struct layout *layout)
{
    struct names names = {};
    if (format->directive)
        known_layout_read_names(format, slice_after(line, strlen(format->directive) + 1),
                                layout->separator, &names);
    else
        known_layout_name_columns(format, &names);
    layout->format = format;
    layout->column_count = names.count;
    bool whole = layout_resolve(layout, &names, reading->fields) == ROLE_COUNT &&
                 !layout_resolve_tested(layout, &names, reading).size &&
                 known_layout_lacks(layout, reading, 0) == ROLE_COUNT;
    names_free(&names);
    return whole;
}
