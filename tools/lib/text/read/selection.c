#include "text/read/selection.h"

#include "base/number.h"
#include "base/program.h"

#include <stdio.h>

constexpr unsigned IPV4_BITS = 32;
constexpr unsigned IPV6_BITS = 128;

static void keep_bits(struct address *address, unsigned bits)
{
    if (!address->label_size) {
        address->ipv4 &= (uint32_t)(UINT64_C(0xFFFFFFFF00000000) >> bits);
        return;
    }
    for (size_t at = 1 + bits / 8; at < address->label_size; at++, bits = 0)
        address->label[at] &= (char)(0xFF00 >> bits % 8);
}

static bool parse_bits(struct slice text, unsigned most, unsigned *bits)
{
    uint64_t number;
    if (!number_parse_count(text, &number) || number > most)
        return false;
    *bits = (unsigned)number;
    return true;
}

/* An address with a port is only text, since the port is meant. */
static void add_value(struct condition *condition, struct slice value, bool is_client)
{
    struct network network = {};
    struct slice bits = value;
    struct slice host = slice_cut(&bits, '/');
    bool is_address = host.size && address_parse(host, &network.address) &&
                      (is_client || address_is_written_out(host));
    bool has_port =
        is_address &&
        (host.data[0] == '[' || (memchr(host.data, ':', host.size) &&
                                 address_parse_dotted(address_without_port(host), &(uint32_t){})));
    if (is_client && (!is_address || has_port))
        program_misuse("--where: client '%.*s' is not an address or a network", SLICE_SHOWN(value));
    network.bits = network.address.label_size ? IPV6_BITS : IPV4_BITS;
    if (!is_address || has_port) {
        names_add(&condition->texts, value);
        return;
    }
    if (host.size < value.size && !parse_bits(bits, network.bits, &network.bits))
        program_misuse("--where: '%.*s' is not a network such as 10.0.0.0/8", SLICE_SHOWN(value));
    keep_bits(&network.address, network.bits);
    array_add(&condition->networks, network);
}

static void parse_condition(struct condition *condition, const char *text,
                            const struct read_options *reading)
{
    condition->role = read_condition_role(reading, text);
    struct slice field = read_condition_field(text);
    struct slice rest = slice_trim(slice_of(slice_end(field)));
    condition->negated = slice_starts_with(rest, "!");
    rest = slice_after(rest, condition->negated);
    if (!field.size || !rest.size || !strchr("=~", rest.data[0]))
        program_misuse("--where takes FIELD=A,B or FIELD~EXPRESSION, or != or !~, not '%s'", text);
    if (rest.data[0] == '~') {
        condition->pattern = pattern_get(slice_of(rest.data + 1));
        if (!condition->pattern)
            program_misuse("--where: %s", error_message());
        pattern_hasten(condition->pattern);
        return;
    }
    rest = slice_after(rest, slice_starts_with(rest, "==") ? 2 : 1);
    bool is_client = condition->role == ROLE_CLIENT && !reading->text_clients;
    do
        add_value(condition, slice_trim(slice_cut(&rest, ',')), is_client);
    while (rest.size);
}

static int64_t parse_time(const char *option, const char *text, int64_t usual)
{
    char midnight[32];
    int64_t time = usual;
    if (!text)
        return time;
    bool is_compact_date = strlen(text) == 8 && strspn(text, "0123456789") == 8 && text[0] == '2';
    snprintf(midnight, sizeof midnight, is_compact_date ? "%.8s000000" : "%.20sT00:00", text);
    if ((is_compact_date ||
         !timestamp_parse(&(struct timestamp_reader){}, slice_of(text), &time)) &&
        !timestamp_parse(&(struct timestamp_reader){}, slice_of(midnight), &time))
        program_misuse("--%s takes a time such as 2013-06-01T00:00:00Z, not '%s'", option, text);
    return time;
}

bool selection_suits_dates(const struct read_options *reading)
{
    const char *const bounds[] = {reading->since, reading->until};
    for (size_t i = 0; i < countof(bounds); i++)
        if (bounds[i] &&
            !timestamp_is_calendar(slice_of(bounds[i]), parse_time("", bounds[i], 0)) &&
            !strchr(bounds[i], '-'))
            return error_set("its times are dates, so give a whole date in place of '%s'",
                             bounds[i]);
    return true;
}

void selection_parse(struct selection *selection, const struct read_options *reading)
{
    for (; selection->condition_count < reading->where.count; selection->condition_count++)
        parse_condition(&selection->conditions[selection->condition_count],
                        reading->where.items[selection->condition_count], reading);
    selection->since = parse_time("since", reading->since, INT64_MIN);
    selection->until = parse_time("until", reading->until, INT64_MAX);
    if (selection->since >= selection->until)
        program_misuse("--since must be before --until");

    selection->ipv4_bits = IPV4_BITS;
    selection->ipv6_bits = IPV6_BITS;
    if (!reading->client_prefix)
        return;
    struct slice rest = slice_of(reading->client_prefix);
    if (!parse_bits(slice_cut(&rest, ','), IPV4_BITS, &selection->ipv4_bits) ||
        (rest.size && !parse_bits(rest, IPV6_BITS, &selection->ipv6_bits)))
        program_misuse("--client-prefix takes bits for IPv4 and perhaps for IPv6, such as 24 or "
                       "24,64, not '%s'",
                       reading->client_prefix);
    if (reading->text_clients)
        program_misuse("--client-prefix needs addresses, so it cannot go with --text-clients");
}

static bool is_in_networks(const struct condition *condition, const struct address *address)
{
    ARRAY_EACH (network, &condition->networks) {
        struct address first = *address;
        if (first.label_size != network->address.label_size)
            continue;
        keep_bits(&first, network->bits);
        if (first.label_size ? !memcmp(first.label, network->address.label, first.label_size)
                             : first.ipv4 == network->address.ipv4)
            return true;
    }
    return false;
}

enum match condition_test(const struct condition *condition, struct matcher *matcher,
                          struct slice text)
{
    struct address address;
    struct slice first = slice_cut(&(struct slice){text.data, text.size}, ',');
    enum match match = condition->pattern
                           ? pattern_match(condition->pattern, matcher, text)
                           : names_find(&condition->texts, text) != NAMES_ABSENT ||
                                 (condition->networks.count && address_parse(first, &address) &&
                                  is_in_networks(condition, &address));
    return match == MATCH_GAVE_UP ? match : (match == MATCH_YES) != condition->negated;
}

static struct address address_in(const struct batch *batch, size_t row)
{
    struct slice label = batch_label(batch, row);
    struct address address = {batch->clients[row], label.size};
    if (label.size)
        memcpy(address.label, label.data, sizeof address.label);
    return address;
}

bool condition_takes_client(const struct condition *condition, const struct batch *batch,
                            size_t row)
{
    struct address address = address_in(batch, row);
    return is_in_networks(condition, &address) != condition->negated;
}

void selection_widen(const struct selection *selection, struct address *address)
{
    keep_bits(address, address->label_size ? selection->ipv6_bits : selection->ipv4_bits);
}

void selection_widen_all(const struct selection *selection, struct batch *batch)
{
    for (uint32_t row = 0; row < batch->count; row++) {
        struct address address = address_in(batch, row);
        selection_widen(selection, &address);
        if (address.label_size)
            memcpy((char *)batch_label(batch, row).data, address.label, address.label_size);
        else
            batch->clients[row] = address.ipv4;
    }
}

void selection_free(struct selection *selection)
{
    for (size_t i = 0; i < selection->condition_count; i++) {
        names_free(&selection->conditions[i].texts);
        array_free(&selection->conditions[i].networks);
    }
    *selection = (struct selection){};
}
