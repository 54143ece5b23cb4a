#include "quoted.h"

#include "base/io/escape.h"

void quoted_add(struct buffer *out, struct slice text, bool for_graphviz)
{
    struct buffer shown = {};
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
