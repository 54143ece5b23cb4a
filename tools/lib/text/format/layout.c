#include "text/format/layout.h"

#include "base/number.h"
#include "text/format/log_format.h"
#include "text/scan/address.h"
#include "text/scan/fields.h"

#include <ctype.h>

constexpr int MOST_COLUMNS = 1 << 16;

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

static uint32_t find_name(const struct layout *layout, const struct names *names, struct slice name)
{
    uint32_t found = names_find(names, name);
    for (uint32_t i = 0; found == NAMES_ABSENT && i < names->count; i++)
        if (is_same_name(names_get(names, i), name))
            found = i;
    const char *other =
        layout->pattern && found == NAMES_ABSENT ? log_format_other_name(name) : nullptr;
    return other ? names_find(names, slice_of(other)) : found;
}

static bool names_host(const struct layout *layout, struct slice name)
{
    return slice_is(name, "http_host") ||
           (!layout->separator &&
            (slice_is(name, "host") || slice_is(name, "vhost") || slice_is(name, "server_name")));
}

static bool find_field(struct layout *layout, unsigned field, const struct names *names,
                       struct slice name, bool asked)
{
    uint64_t number;
    uint32_t found = find_name(layout, names, name);
    if (!layout->separator && !layout->pattern) {
        /* A path that is asked for may lead through arrays, or be absent from the first lines. */
        bool usable = (found != NAMES_ABSENT || asked) &&
                      slice_to_string(found != NAMES_ABSENT ? names_get(names, found) : name,
                                      layout->paths[field], LAYOUT_PATH_SIZE);
        layout->columns[field] = usable ? 0 : NO_COLUMN;
    } else if (asked && number_parse_count(name, &number)) {
        int first = layout->pattern ? FIRST_WORD : 0;
        layout->columns[field] =
            number && number <= MOST_COLUMNS ? first + (int)number - 1 : NO_COLUMN;
    } else {
        layout->columns[field] = found < MOST_COLUMNS ? (int)found : NO_COLUMN;
    }
    if (!layout_has(layout, field))
        return false;
    layout->field_count = field < layout->field_count ? layout->field_count : field + 1;
    if (field == ROLE_SERVER)
        layout->server_is_host = layout->format->traits & FORMAT_HOST || names_host(layout, name);
    return true;
}

static bool find_role(struct layout *layout, unsigned role, const struct names *names,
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

static bool find_any(struct layout *layout, unsigned role, const struct names *names,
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

/* Whether a line is a request, and whether it is a reply. Any line of JSON may lack its ports. */
static void find_kind_and_ports(struct layout *layout, const struct names *names, bool wants_ports)
{
    const struct format *format = layout->format;
    if (format->kind)
        find_field(layout, FIELD_KIND, names, read_condition_field(format->kind), false);
    for (unsigned i = 0; wants_ports && format->ports[0] && i < countof(format->ports); i++)
        if (!find_any(layout, FIELD_CLIENT_PORT + i, names, format->ports[i]) &&
            layout_is_json(layout))
            find_field(layout, FIELD_CLIENT_PORT + i, names, slice_of(format->ports[i]), true);
}

enum role layout_resolve(struct layout *layout, const struct names *names,
                         const char *const asked[ROLE_COUNT])
{
    enum role missing = ROLE_COUNT;
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        layout->columns[field] = NO_COLUMN;
    layout->field_count = FIELD_CLIENT_PORT;
    for (enum role role = ROLE_COUNT; role--;) {
        const char *const *usual = layout->format->fields;
        if (!asked[role])
            find_any(layout, role, names, usual[role]);
        else if (strcmp(asked[role], FIELD_NONE) != 0 &&
                 !find_any(layout, role, names, meaning_of(layout->format, names, asked[role])) &&
                 !find_role(layout, role, names, slice_of(asked[role]), true))
            missing = role;
    }
    find_kind_and_ports(layout, names, !asked[ROLE_SERVER] && !asked[ROLE_CLIENT]);
    layout->server_is_host &= !asked[ROLE_SERVER];
    layout->own_client = !format_is_generic(layout->format) &&
                         (!asked[ROLE_CLIENT] || strcmp(asked[ROLE_CLIENT], "client") == 0);
    return missing;
}

struct slice layout_resolve_tested(struct layout *layout, const struct names *names,
                                   const struct read_options *reading)
{
    for (unsigned i = 0; i < reading->where.count; i++) {
        struct slice name = read_condition_field(reading->where.items[i]);
        const char *const *usual = layout->format->fields;
        const char *choices = slice_is(name, "server")   ? usual[ROLE_SERVER]
                              : slice_is(name, "client") ? usual[ROLE_CLIENT]
                                                         : nullptr;
        /* Of paths, only an element of an array is taken on trust. */
        bool by_place = layout->separator || layout->pattern || memchr(name.data, '[', name.size);
        if (read_condition_role(reading, reading->where.items[i]) == ROLE_COUNT &&
            !find_any(layout, FIELD_TESTED + i, names, choices) &&
            !find_field(layout, FIELD_TESTED + i, names, name, by_place))
            return name;
    }
    for (size_t i = 0; i < reading->extras.count; i++) {
        const char *name = reading->extras.items[i];
        unsigned field = layout_extra_field(reading, i);
        if (!find_any(layout, field, names, meaning_of(layout->format, names, name)) &&
            !find_field(layout, field, names, slice_of(name), true))
            return slice_of(name);
    }
    return slice_of("");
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
