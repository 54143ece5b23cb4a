#include "quoted.h"

#include "base/io/escape.h"

void quoted_add(struct buffer *out, struct slice text, bool for_graphviz)
{
    struct buffer shown = {};
    /* A name that spells \xNN must not become the same label as one that has that byte. */
    for (const char *escape; (escape = memmem(text.data, text.size, "\\x", 2));
         text = slice_between(escape + 1, slice_end(text))) {
        escape_shown(&shown, slice_between(text.data, escape));
        buffer_add_string(&shown, "\\x5C");
    }
    escape_shown(&shown, text);
    buffer_add_byte(out, '"');
    for (size_t at = 0; at < shown.size; at++) {
        char byte = shown.data[at];
        if (byte == '"' || byte == '\\')
            buffer_add_byte(out, '\\');
        buffer_add_byte(out, byte);
        if (byte == '&' && for_graphviz)
            buffer_add_string(out, "amp;");
    }
    buffer_add_byte(out, '"');
    buffer_free(&shown);
}
