#include "wire/prose.h"

#include "base/clock.h"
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

void prose_count(struct buffer *out, uint64_t count)
{
    uint64_t unit = 1;
    while (count / unit >= 1000)
        unit *= 1000;
    buffer_add_count(out, count / unit);
    while (unit /= 1000)
        buffer_printf(out, ",%03u", (unsigned)(count / unit % 1000));
}

void prose_counted(struct buffer *out, uint64_t count, const char *noun)
{
    prose_count(out, count);
    buffer_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

void prose_duration(struct buffer *out, int64_t duration)
{
    double seconds = time_in_seconds(duration);
    if (seconds < 120)
        buffer_printf(out, "%.3g s", seconds);
    else if (seconds < 2 * 3600)
        buffer_printf(out, "%.0f min", seconds / 60);
    else if (duration < 2 * DAY)
        buffer_printf(out, "%.0f h", seconds / 3600);
    else
        buffer_printf(out, "%.0f days", seconds / 86400);
}

void prose_time(struct buffer *out, int64_t time, bool is_date)
{
    size_t start = out->size;
    if (!is_date) {
        buffer_add_seconds(out, time);
        buffer_add_string(out, " s");
        return;
    }
    buffer_add_date(out, time_round_down(time, SECOND));
    *(char *)memchr(out->data + start, 'T', out->size - start) = ' ';
    out->size--;
}

void prose_period(struct buffer *out, int64_t start, int64_t end, bool is_date)
{
    constexpr size_t TIME_OF_DAY = sizeof "17:15:22" - 1;
    prose_time(out, start, is_date);
    buffer_add_string(out, " to ");
    size_t second = out->size;
    prose_time(out, end, is_date);
    if (is_date && time_round_down(start, DAY) == time_round_down(end, DAY)) {
        memmove(out->data + second, out->data + out->size - TIME_OF_DAY, TIME_OF_DAY);
        out->size = second + TIME_OF_DAY;
    }
}

void prose_threshold(struct buffer *out, const struct pair_query *query)
{
    const struct {
        const char *name;
        double value;
        bool is_given;
    } parts[] = {{"tau", query->tau, query->tau != PAIRS_NO_TAU},
                 {"cosine", query->cosine, query->cosine > 0},
                 {"shared", (double)query->shared, query->shared > 0},
                 {"jaccard", query->jaccard, query->jaccard > 0}};
    size_t start = out->size;
    for (size_t i = 0; i < countof(parts); i++)
        if (parts[i].is_given)
            buffer_printf(out, "%s%s %.10g", out->size > start ? " and " : "", parts[i].name,
                          parts[i].value);
}
