/* Client addresses out of text. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

/* As in client.h: an IPv4 address, or a label when `label_size` is not 0. */
struct address {
    uint32_t ipv4;
    size_t label_size;
    char label[17];
};

/* Four decimal numbers with dots between. Leading zeros do not mean octal. */
bool address_parse_dotted(struct slice text, uint32_t *address);

/* Reads IPv4 dotted, as a signed or unsigned 32-bit integer, or IPv4-mapped; or IPv6 in any
 * spelling. A port or a zone is dropped. */
bool address_parse(struct slice text, struct address *address);

/* Whether it is an address, and not merely an integer. */
bool address_is_written_out(struct slice text);

/* Without a final colon and digits, if it has them. */
struct slice address_without_port(struct slice text);
