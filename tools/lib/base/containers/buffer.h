/* Bytes that grow as they are appended to. A zeroed buffer is empty. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/slice.h"

/* Vector loads may read this far past the end of a buffer or of an input's bytes. */
constexpr int READ_SLACK = 128;

struct buffer {
    char *data;
    size_t size, capacity;
};

/* Returns the end of the buffer, with room for `size` more bytes. The caller adds to its size. */
static inline char *buffer_reserve(struct buffer *buffer, size_t size)
{
    size_t needed = buffer->size + size + READ_SLACK;
    if (needed > buffer->capacity)
        buffer->data = memory_grow(buffer->data, &buffer->capacity, needed, 1);
    return buffer->data + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    char *end = buffer_reserve(buffer, size);
    if (size)
        memcpy(end, bytes, size);
    buffer->size += size;
}

static inline void buffer_add_slice(struct buffer *buffer, struct slice text)
{
    buffer_add(buffer, text.data, text.size);
}

static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

static inline void buffer_add_byte(struct buffer *buffer, char byte)
{
    buffer_add(buffer, &byte, 1);
}

static inline struct slice buffer_slice(const struct buffer *buffer)
{
    return (struct slice){buffer->data ? buffer->data : "", buffer->size};
}

void buffer_add_count(struct buffer *buffer, uint64_t count);

/* Appends microseconds as seconds, with no more decimals than they need. */
void buffer_add_seconds(struct buffer *buffer, int64_t time);

/* Appends microseconds since 1970 as 2018-03-24T17:15:22Z, with a fraction if there is one. */
void buffer_add_date(struct buffer *buffer, int64_t time);

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

void buffer_free(struct buffer *buffer);
