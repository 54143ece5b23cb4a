#include "base/rows/client.h"

#include "base/io/escape.h"

#include <arpa/inet.h>

void client_format(struct buffer *out, uint64_t key, struct slice label)
{
    if (!label.size && client_key_is_ipv4(key)) {
        for (int shift = 24; shift >= 0; shift -= 8) {
            buffer_add_count(out, key >> shift & 255);
            if (shift)
                buffer_add_byte(out, '.');
        }
    } else if (!label.size || label.data[0] == CLIENT_KEY) {
        buffer_printf(out, "unnamed-%08x",
                      (uint32_t)(label.size ? client_key_of_label(label) : key));
    } else if (label.data[0] == CLIENT_IPV6) {
        char text[INET6_ADDRSTRLEN];
        buffer_add_string(out, inet_ntop(AF_INET6, label.data + 1, text, sizeof text));
    } else {
        buffer_add_slice(out, slice_after(label, 1));
    }
}

void client_format_word(struct buffer *out, uint64_t key, struct slice label)
{
    if (label.size && label.data[0] == CLIENT_TEXT)
        escape_word(out, slice_after(label, 1));
    else
        client_format(out, key, label);
}
