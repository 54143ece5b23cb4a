#include "wire/prose.h"

#include "base/io/escape.h"
#include "base/rows/client.h"

void prose_client(struct buffer *out, uint64_t key, struct slice label)
{
    static struct buffer name;
    name.size = 0;
    client_format(&name, key, label);
    escape_shown(out, buffer_slice(&name));
}

void prose_top_clients(struct buffer *out, const struct top_clients *top_clients)
{
    for (unsigned i = 0; i < top_clients->count; i++) {
        double percent = 100 * top_clients->clients[i].share;
        if (i && percent < 0.5)
            break;
        buffer_add_string(out, i ? ", " : "");
        prose_client(out, top_clients->clients[i].key, top_clients->clients[i].label);
        buffer_printf(out, percent < 0.5 ? " <1%%" : " %.0f%%", percent);
    }
}

void prose_group(struct buffer *out, const struct group *group, uint32_t most_names)
{
    buffer_printf(out, "%u servers:", group->size);
    for (uint32_t i = 0; i < group->size && i < most_names; i++) {
        buffer_add_byte(out, ' ');
        escape_shown(out, group->servers[i]);
    }
    if (group->size > most_names)
        buffer_printf(out, " and %u more", group->size - most_names);
    if (group->top_clients.count) {
        buffer_add_string(out, "  by ");
        prose_top_clients(out, &group->top_clients);
    }
}
