#include "base/io/escape.h"

#include <ctype.h>
#include <stdlib.h>

void escape_shown(struct buffer *out, struct slice text)
{
    char *end = buffer_reserve(out, ESCAPE_GROWTH * text.size);
    out->size += visible_copy(text, end);
}

void escape_markup(struct buffer *out, struct slice text)
{
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] && strchr("<>&\"'", text.data[at]))
            buffer_printf(out, "&#%d;", text.data[at]);
        else
            buffer_add_byte(out, text.data[at]);
    }
}

void escape_json(struct buffer *out, struct slice text)
{
    buffer_add_byte(out, '"');
    for (size_t at = 0; at < text.size; at++) {
        unsigned char byte = (unsigned char)text.data[at];
        unsigned point = byte < 0x80 ? 0 : visible_reordering(text, at);
        if (point) {
            buffer_printf(out, "\\u%04x", point);
            at += point < 0x800 ? 1 : 2;
            continue;
        }
        if (byte == '"' || byte == '\\')
            buffer_add_byte(out, '\\');
        if (!visible_is_control(text, at))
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
        if (visible_is_control(text, at) ||
            strchr(at || slice_is(text, "-") ? " %,;\"|" : " %,;\"|#=+-@", byte)) {
            *next++ = '%';
            next = visible_put_hex(next, byte);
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
