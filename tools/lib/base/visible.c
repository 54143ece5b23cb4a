#include "base/visible.h"

static const char hex_digits[] = "0123456789ABCDEF";

/* C0, DEL, and either byte of a C1 control in UTF-8. */
bool visible_is_control(struct slice text, size_t at)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (bytes[at] == 0xC2)
        return at + 1 < text.size && (bytes[at + 1] & 0xE0) == 0x80;
    if ((bytes[at] & 0xE0) == 0x80)
        return at == 0 || bytes[at - 1] == 0xC2 || bytes[at - 1] < 0x80;
    return bytes[at] < 0x20 || bytes[at] == 0x7F;
}

char *visible_put_hex(char *out, char byte)
{
    *out++ = hex_digits[(unsigned char)byte >> 4];
    *out++ = hex_digits[byte & 15];
    return out;
}

size_t visible_copy(struct slice text, char *shown)
{
    char *out = shown;
    for (size_t at = 0; at < text.size; at++) {
        if (visible_is_control(text, at)) {
            *out++ = '\\';
            *out++ = 'x';
            out = visible_put_hex(out, text.data[at]);
        } else {
            *out++ = text.data[at];
        }
    }
    return (size_t)(out - shown);
}
