#include "base/visible.h"

static const char hex_digits[] = "0123456789ABCDEF";

/* With them go the separators of lines and paragraphs. */
unsigned visible_reordering(struct slice text, size_t at)
{
    const unsigned char *bytes = (const unsigned char *)text.data + at;
    if (text.size - at >= 2 && bytes[0] == 0xD8 && bytes[1] == 0x9C)
        return 0x061C;
    if (text.size - at < 3 || bytes[0] != 0xE2 || (bytes[1] & 0xFE) != 0x80 ||
        (bytes[2] & 0xC0) != 0x80)
        return 0;
    unsigned point = 0x2000U | (bytes[1] & 1U) << 6 | (bytes[2] & 0x3FU);
    return point - 0x200E < 2 || point - 0x2028 < 7 || point - 0x2066 < 4 ? point : 0;
}

/* C0, DEL, either byte of a C1 control in UTF-8, and any byte of the characters above. */
bool visible_is_control(struct slice text, size_t at)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    for (size_t back = 0; bytes[at] >= 0x80 && back <= at && back < 3; back++) {
        unsigned point = visible_reordering(text, at - back);
        if (point && (back < 2 || point >= 0x800))
            return true;
    }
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
