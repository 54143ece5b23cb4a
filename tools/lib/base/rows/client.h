/* Who made a request. An IPv4 client is its 32-bit address. Any other has a label: a byte for its
 * kind, then 16 bytes of IPv6 address or the text. The mathematics knows both as a 64-bit key,
 * and a client that came out of an export without its name has that key for a label. */
#pragma once

#include "base/containers/buffer.h"
#include "base/hash.h"

enum client_kind : char { CLIENT_IPV6 = '6', CLIENT_TEXT = 't', CLIENT_KEY = 'k' };

/* The longest name of a server or of a client, in bytes. */
constexpr int NAME_LIMIT = 4096;

/* An IPv4 address is its own key, so the keys of labels have the top bit set. */
static inline uint64_t client_key_of_label(struct slice label)
{
    uint64_t key;
    if (label.size == 1 + sizeof key && label.data[0] == CLIENT_KEY)
        memcpy(&key, label.data + 1, sizeof key);
    else
        key = hash_bytes(label, 0);
    return key | UINT64_C(1) << 63;
}

static inline bool client_key_is_ipv4(uint64_t key)
{
    return key <= UINT32_MAX;
}

static inline bool client_label_is_valid(struct slice label)
{
    if (label.size < 2)
        return false;
    return (label.data[0] == CLIENT_IPV6 && label.size == 17) ||
           (label.data[0] == CLIENT_KEY && label.size == 9) ||
           (label.data[0] == CLIENT_TEXT && label.size <= NAME_LIMIT + 1);
}

/* Appends the client as people write it: its label if it has one, or else its key. */
void client_format(struct buffer *out, uint64_t key, struct slice label);

/* The same, with text escaped as by escape_word. */
void client_format_word(struct buffer *out, uint64_t key, struct slice label);
