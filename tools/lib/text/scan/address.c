#include "text/scan/address.h"

#include "base/number.h"
#include "base/rows/client.h"

#include <arpa/inet.h>

bool address_parse_dotted(struct slice text, uint32_t *address)
{
    size_t at = 0;
    *address = 0;
    for (int part = 0; part < 4; part++) {
        if (part && (at == text.size || text.data[at++] != '.'))
            return false;
        uint32_t number = 0;
        size_t start = at;
        for (; at < text.size && at < start + 3 && is_digit(text.data[at]); at++)
            number = number * 10 + (uint32_t)(text.data[at] - '0');
        if (at == start || number > 255)
            return false;
        *address = *address << 8 | number;
    }
    return at == text.size;
}

static bool parse_integer(struct slice text, uint32_t *address)
{
    bool negative = slice_starts_with(text, "-");
    uint64_t number;
    if (!number_parse_count(slice_after(text, negative), &number) ||
        number > (negative ? UINT32_C(1) << 31 : UINT32_MAX))
        return false;
    *address = (uint32_t)(negative ? -number : number);
    return true;
}

static bool parse_ipv6(struct slice text, struct address *address)
{
    char string[INET6_ADDRSTRLEN];
    struct in6_addr bytes;
    if (!slice_to_string(slice_cut(&text, '%'), string, sizeof string) ||
        inet_pton(AF_INET6, string, &bytes) != 1)
        return false;
    if (IN6_IS_ADDR_V4MAPPED(&bytes)) {
        address->ipv4 = ntohl(bytes.s6_addr32[3]);
    } else {
        address->label[0] = CLIENT_IPV6;
        memcpy(address->label + 1, &bytes, sizeof bytes);
        address->label_size = sizeof address->label;
    }
    return true;
}

struct slice address_without_port(struct slice text)
{
    size_t size = text.size;
    while (size && is_digit(text.data[size - 1]))
        size--;
    if (size && size < text.size && text.size - size <= 5 && text.data[size - 1] == ':')
        text.size = size - 1;
    return text;
}

bool address_parse(struct slice text, struct address *address)
{
    address->label_size = 0;
    struct slice host = address_without_port(text);
    if (slice_starts_with(host, "[") && host.data[host.size - 1] == ']')
        return parse_ipv6((struct slice){host.data + 1, host.size - 2}, address);
    return address_parse_dotted(host, &address->ipv4) || parse_integer(text, &address->ipv4) ||
           parse_ipv6(text, address) || (host.size < text.size && parse_ipv6(host, address));
}

bool address_is_written_out(struct slice text)
{
    return !parse_integer(text, &(uint32_t){}) && address_parse(text, &(struct address){});
}
