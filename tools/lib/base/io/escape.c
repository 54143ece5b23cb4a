#include "base/io/escape.h"

#include <ctype.h>
#include <stdlib.h>

static const char hex_digits[] = "0123456789ABCDEF";

/* C0, DEL, and either byte of a C1 control in UTF-8. */
static bool is_control_at(struct slice text, size_t at)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (bytes[at] == 0xC2)
        return at + 1 < text.size && (bytes[at + 1] & 0xE0) == 0x80;
    if ((bytes[at] & 0xE0) == 0x80)
        return at == 0 || bytes[at - 1] == 0xC2 || bytes[at - 1] < 0x80;
    return bytes[at] < 0x20 || bytes[at] == 0x7F;
}

static char *put_hex(char *out, char byte)
{
    *out++ = hex_digits[(unsigned char)byte >> 4];
    *out++ = hex_digits[byte & 15];
    return out;
}

size_t escape_for_terminal(struct slice text, char *shown)
{
    char *out = shown;
    for (size_t at = 0; at < text.size; at++) {
        if (is_control_at(text, at)) {
            *out++ = '\\';
            *out++ = 'x';
            out = put_hex(out, text.data[at]);
        } else {
            *out++ = text.data[at];
        }
    }
    return (size_t)(out - shown);
}

void escape_shown(struct buffer *out, struct slice text)
{
    char *end = buffer_reserve(out, ESCAPE_GROWTH * text.size);
    out->size += escape_for_terminal(text, end);
}

void escape_json(struct buffer *out, struct slice text)
{
    buffer_add_byte(out, '"');
    for (size_t at = 0; at < text.size; at++) {
        unsigned char byte = (unsigned char)text.data[at];
        if (byte == '"' || byte == '\\')
            buffer_add_byte(out, '\\');
        if (!is_control_at(text, at))
            buffer_add_byte(out, text.data[at]);
        else if (byte != 0xC2) /* the second byte of a C1 control is its code point */
            buffer_printf(out, "\\u%04x", byte);
    }
    buffer_add_byte(out, '"');
}

void escape_word(struct buffer *out, struct slice text)
{
    char *next = buffer_reserve(out, ESCAPE_GROWTH * text.size);
    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        if (is_control_at(text, at) ||
            strchr(at || slice_is(text, "-") ? " %,;\"|" : " %,;\"|#=+-@", byte)) {
            *next++ = '%';
            next = put_hex(next, byte);
        } else {
            *next++ = byte;
        }
    }
    out->size = (size_t)(next - out->data);
}

struct slice escape_undo_word(struct slice word, char *plain)
{
    size_t size = 0;
    for (size_t at = 0; at < word.size; at++) {
        const char *next = word.data + at;
        if (*next == '%' && at + 2 < word.size && isxdigit((unsigned char)next[1]) &&
            isxdigit((unsigned char)next[2])) {
            plain[size++] = (char)strtol((char[]){next[1], next[2], 0}, nullptr, 16);
            at += 2;
        } else {
            plain[size++] = *next;
        }
    }
    return (struct slice){plain, size};
}
