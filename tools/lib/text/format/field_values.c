#include "text/format/field_values.h"

#include "base/io/escape.h"
#include "base/number.h"

#include <ctype.h>

static bool has_trait(const struct field_values *values, enum format_trait trait)
{
    return values->layout->format->traits & trait;
}

/* The field's text, with the escapes of our own text records undone. */
static struct slice plain_text(struct field_values *values, enum role role)
{
    struct slice text = layout_text(values->layout, values->splitter, role);
    if (!has_trait(values, FORMAT_ESCAPED))
        return text;
    struct buffer *copies = &values->splitter->copies;
    text = escape_undo_word(text, copies->data + copies->size);
    copies->size += text.size;
    return text;
}

bool field_values_time(struct field_values *values, int64_t *time)
{
    struct slice text = layout_text(values->layout, values->splitter, ROLE_TIME);
    if (text.size && ((!values->times.format && values->splitter->kernel->seconds(text, time)) ||
                      timestamp_parse(&values->times, text, time)))
        return true;
    return text.size ? error_set("'%.*s' is not a time", SLICE_SHOWN(text))
                     : error_set("it has no time");
}

static bool check_name(struct slice name, const char *role)
{
    if (name.size > NAME_LIMIT)
        return error_set("its %s is longer than the limit of %d bytes", role, NAME_LIMIT);
    return !memchr(name.data, 0, name.size) || error_set("its %s has a NUL byte in it", role);
}

bool field_values_client(struct field_values *values, uint32_t *address, struct slice *label)
{
    const struct splitter *splitter = values->splitter;
    bool integers = !values->layout->own_client;
    bool as_text = values->reading->text_clients;
    struct slice text = splitter->record.fields[ROLE_CLIENT];
    *label = (struct slice){"", 0};
    *address = 0;
    if (!as_text && text.data && splitter->kernel->ipv4(text, integers, address))
        return true;

    text = layout_bare_client(values->layout, plain_text(values, ROLE_CLIENT));
    if (!text.size || (as_text && slice_is(text, "-") && !has_trait(values, FORMAT_ESCAPED)))
        return error_set("it has no client");
    if (as_text) {
        values->label.size = 0;
        buffer_add_byte(&values->label, CLIENT_TEXT);
        buffer_add_slice(&values->label, text);
        *label = buffer_slice(&values->label);
        return check_name(text, "client");
    }
    /* The field may be X-Forwarded-For as it came. */
    if (!values->layout->separator || !has_trait(values, FORMAT_GENERIC))
        text = slice_trim(slice_cut(&(struct slice){text.data, text.size}, ','));
    if (splitter->kernel->ipv4(text, integers, address))
        return true;
    if (!address_parse(text, &values->address) ||
        (!integers && !values->address.label_size && !address_is_written_out(text)))
        return error_set("client '%.*s' is not an IP address", SLICE_SHOWN(text));
    *address = values->address.ipv4;
    *label = (struct slice){values->address.label, values->address.label_size};
    return true;
}

/* The lower, the more likely a service is to listen there. */
static int port_rank(uint64_t port)
{
    static const uint16_t services[] = {1194, 1433, 1521, 1883, 2049, 3128,  3306,
                                        3389, 5060, 5432, 5672, 5900, 6379,  6443,
                                        8000, 8080, 8443, 9092, 9200, 11211, 27017};
    for (size_t i = 0; port >= 1024 && port < 32768 && i < countof(services); i++)
        if (port == services[i])
            return 0;
    return port < 1024 ? 0 : port < 32768 ? 1 : 2;
}

/* ICMP has 0 for its source port. */
bool field_values_is_reply(struct field_values *values)
{
    const struct layout *layout = values->layout;
    uint64_t from;
    uint64_t to;
    return layout_has(layout, FIELD_CLIENT_PORT) && layout_has(layout, FIELD_SERVER_PORT) &&
           number_parse_count(layout_text(layout, values->splitter, FIELD_CLIENT_PORT), &from) &&
           number_parse_count(layout_text(layout, values->splitter, FIELD_SERVER_PORT), &to) &&
           from && port_rank(from) < port_rank(to);
}

/* "backend" "name" has lost its outer quotes. */
static struct slice joined_to_backend(struct field_values *values, struct slice name)
{
    struct buffer *copies = &values->splitter->copies;
    size_t start = copies->size;
    const char *between = memmem(name.data, name.size, "\" \"", 3);
    if (!between)
        return name;
    buffer_add_slice(copies, slice_between(name.data, between));
    buffer_add_byte(copies, '/');
    buffer_add_slice(copies, slice_between(between + 3, slice_end(name)));
    return slice_after(buffer_slice(copies), start);
}

/* An IPv6 address has a port only after brackets. */
static struct slice bare_host(struct slice name)
{
    struct slice host = address_without_port(name);
    if (host.size > 2 && host.data[0] == '[' && slice_end(host)[-1] == ']')
        return (struct slice){host.data + 1, host.size - 2};
    return memchr(host.data, ':', host.size) ? name : host;
}

static struct slice in_lower_case(struct field_values *values, struct slice name)
{
    struct buffer *copies = &values->splitter->copies;
    for (size_t at = 0; at < name.size; at++)
        copies->data[copies->size++] = (char)tolower((unsigned char)name.data[at]);
    return slice_after(buffer_slice(copies), copies->size - name.size);
}

/* HAProxy has <NOSRV>, and names such as <CACHE> for what it answers itself. */
static bool is_no_server(struct slice name)
{
    const char *slash = name.size ? memrchr(name.data, '/', name.size) : nullptr;
    struct slice tail = slash ? slice_between(slash + 1, slice_end(name)) : name;
    return slice_is(name, "-") || slice_is(name, "(empty)") ||
           (slice_starts_with(tail, "<") && slice_end(tail)[-1] == '>');
}

bool field_values_server(struct field_values *values, struct slice *name)
{
    *name = plain_text(values, ROLE_SERVER);
    if (values->reading->purpose == READ_KEYS) {
        *name = name->size ? *name : slice_of("-");
        return check_name(*name, "group");
    }
    if (!name->size && values->layout->separator)
        return error_set("it has no server");
    if (has_trait(values, FORMAT_BACKEND))
        *name = joined_to_backend(values, *name);
    if (values->layout->server_is_host)
        *name = in_lower_case(values, bare_host(*name));
    if (is_no_server(*name))
        name->size = 0;
    return check_name(*name, "server");
}
