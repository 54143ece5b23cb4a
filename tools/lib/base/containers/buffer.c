#include "base/containers/buffer.h"

#include "base/clock.h"

#include <stdarg.h>
#include <stdio.h>

/* A long replay writes millions of numbers, and printf would take most of its time. */
void buffer_add_count(struct buffer *buffer, uint64_t count)
{
    size_t digits = 1;
    for (uint64_t power = 10; digits < 20 && count >= power; power *= 10)
        digits++;
    char *next = buffer_reserve(buffer, digits) + digits;
    buffer->size += digits;
    do
        *--next = (char)('0' + count % 10);
    while (count /= 10);
}

void buffer_add_seconds(struct buffer *buffer, int64_t time)
{
    uint64_t size = time < 0 ? -(uint64_t)time : (uint64_t)time;
    if (time < 0)
        buffer_add_byte(buffer, '-');
    buffer_add_count(buffer, size / SECOND);
    if (size % SECOND == 0)
        return;
    size_t point = buffer->size;
    buffer_add_count(buffer, SECOND + size % SECOND);
    buffer->data[point] = '.';
    while (buffer->data[buffer->size - 1] == '0')
        buffer->size--;
}

void buffer_add_date(struct buffer *buffer, int64_t time)
{
    static thread_local char minute_text[32];
    static thread_local int64_t known_minute = NEVER;
    int64_t minute = time_round_down(time, 60 * SECOND);
    if (minute != known_minute) {
        struct tm date;
        gmtime_r(&(time_t){minute / SECOND}, &date);
        strftime(minute_text, sizeof minute_text, "%Y-%m-%dT%H:%M:", &date);
        known_minute = minute;
    }
    buffer_add_string(buffer, minute_text);
    if (time - minute < 10 * SECOND)
        buffer_add_byte(buffer, '0');
    buffer_add_seconds(buffer, time - minute);
    buffer_add_byte(buffer, 'Z');
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 64;;) {
        va_list arguments;
        va_start(arguments, format);
        size_t size = (size_t)vsnprintf(buffer_reserve(buffer, room), room, format, arguments);
        va_end(arguments);
        if (size < room) {
            buffer->size += size;
            return;
        }
        room = size + 1;
    }
}

void buffer_free(struct buffer *buffer)
{
    memory_free(buffer->data);
    *buffer = (struct buffer){};
}
