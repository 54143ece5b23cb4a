#include "text/read/key_table.h"

#include "text/read/record_keys.h"

#include <stdio.h>

/* Bytes that are not UTF-8 would spoil a whole document of JSON. */
static struct slice readable(struct slice text)
{
    static struct buffer shown;
    if (utf8_is_valid(text.data, text.size))
        return text;
    shown.size = 0;
    for (size_t at = 0; at < text.size; at++)
        buffer_printf(&shown, text.data[at] & 0x80 ? "\\x%02X" : "%c",
                      (unsigned char)text.data[at]);
    return buffer_slice(&shown);
}

void key_table_add(struct table *table, const char *name, struct slice text, size_t count,
                   bool as_words)
{
    static struct buffer plain;
    static char names[2][32]; /* a cell's name must last until the next has begun */
    static unsigned turn;
    for (size_t part = 1; part <= count; part++) {
        if (part > 1)
            snprintf(names[++turn % 2], sizeof *names, "%s%zu", name, part);
        (as_words ? table_name : table_text)(table, part > 1 ? names[turn % 2] : name,
                                             readable(record_keys_take_part(&text, count, &plain)));
    }
}
