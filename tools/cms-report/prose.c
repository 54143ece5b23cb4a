#include "prose.h"

#include "base/io/escape.h"

void prose_culprits(struct buffer *out, const struct culprits *culprits)
{
    for (unsigned i = 0; i < culprits->count; i++) {
        double percent = 100 * culprits->clients[i].share;
        if (i && percent < 0.5)
            break;
        buffer_add_string(out, i ? ", " : "");
        escape_shown(out, culprit_name(&culprits->clients[i]));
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
    if (group->culprits.count) {
        buffer_add_string(out, "  by ");
        prose_culprits(out, &group->culprits);
    }
}
