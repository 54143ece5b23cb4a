/* A run of bytes that someone else owns. It need not end in NUL. */
#pragma once

#include <stdcountof.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

struct slice {
    const char *data;
    size_t size;
};

/* Arguments for "%.*s" that show no more than a message has room for. */
#define SLICE_SHOWN(text) (int)((text).size < 100 ? (text).size : 100), (text).data

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

static inline struct slice slice_between(const char *start, const char *end)
{
    return (struct slice){start, (size_t)(end - start)};
}

static inline const char *slice_end(struct slice text)
{
    return text.data + text.size;
}

/* What follows the first `count` bytes, which must exist. */
static inline struct slice slice_after(struct slice text, size_t count)
{
    return (struct slice){text.data + count, text.size - count};
}

static inline bool slice_equals(struct slice a, struct slice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool slice_equals_any_case(struct slice a, struct slice b)
{
    return a.size == b.size && (a.size == 0 || strncasecmp(a.data, b.data, a.size) == 0);
}

static inline bool slice_is(struct slice text, const char *word)
{
    return slice_equals(text, slice_of(word));
}

static inline bool slice_starts_with(struct slice text, const char *prefix)
{
    size_t size = strlen(prefix);
    return text.size >= size && memcmp(text.data, prefix, size) == 0;
}

/* Orders by bytes, which for UTF-8 is by code point. */
static inline int slice_compare(struct slice a, struct slice b)
{
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* Returns what precedes the first `separator`, or everything, and leaves the rest in `text`. */
static inline struct slice slice_cut(struct slice *text, char separator)
{
    const char *found = text->size ? memchr(text->data, separator, text->size) : nullptr;
    struct slice head = found ? slice_between(text->data, found) : *text;
    if (text->size)
        *text = slice_after(*text, head.size + (found != nullptr));
    return head;
}

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline struct slice slice_trim(struct slice text)
{
    while (text.size && is_blank(text.data[0]))
        text = slice_after(text, 1);
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* Copies the text with a NUL after it, for the C library. False if `room` is too small. */
static inline bool slice_to_string(struct slice text, char *string, size_t room)
{
    if (text.size >= room || memchr(text.data, 0, text.size))
        return false;
    memcpy(string, text.data, text.size);
    string[text.size] = 0;
    return true;
}
