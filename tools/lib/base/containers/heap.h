/* An ARRAY in which the earliest item comes first. Each item starts with a struct heap_key. */
#pragma once

#include "base/containers/array.h"
#include "base/cpu.h"

struct heap_key {
    int64_t time;
    uint64_t number; /* settles ties */
};

ALWAYS_INLINE bool heap_is_before(const void *left, const void *right)
{
    const struct heap_key *a = left;
    const struct heap_key *b = right;
    return a->time < b->time || (a->time == b->time && a->number < b->number);
}

/* The earlier child of a place, or `count` if it has none. */
ALWAYS_INLINE size_t heap_child(const void *items, size_t count, size_t size, size_t at)
{
    size_t child = 2 * at + 1;
    if (child >= count)
        return count;
    const char *first = (const char *)items + child * size;
    return child + (child + 1 < count && heap_is_before(first + size, first));
}

/* Puts `item`, which is outside the heap, where it belongs, given that place `at` is free. */
ALWAYS_INLINE void heap_place(void *items, size_t count, size_t size, size_t at, const void *item)
{
    char *bytes = items;
    for (; at && heap_is_before(item, bytes + (at - 1) / 2 * size); at = (at - 1) / 2)
        memcpy(bytes + at * size, bytes + (at - 1) / 2 * size, size);
    for (size_t child; (child = heap_child(items, count, size, at)) < count &&
                       heap_is_before(bytes + child * size, item);
         at = child)
        memcpy(bytes + at * size, bytes + child * size, size);
    memcpy(bytes + at * size, item, size);
}

#define heap_put(heap, at, item)                                                                   \
    heap_place((heap)->items, (heap)->count, ARRAY_ITEM_SIZE(heap), at,                            \
               (typeof (*(heap)->items)[]){item})

#define heap_add(heap, item)                                                                       \
    (array_add(heap, item), heap_put(heap, (heap)->count - 1, *array_last(heap)))

/* After the first item's key has changed. */
#define heap_settle_first(heap) heap_put(heap, 0, (heap)->items[0])

#define heap_drop_first(heap) ((heap)->count--, heap_put(heap, 0, (heap)->items[(heap)->count]))

/* The item that would come after the first, or null. */
#define heap_second(heap)                                                                          \
    ((heap)->count > 1                                                                             \
         ? &(heap)->items[heap_child((heap)->items, (heap)->count, ARRAY_ITEM_SIZE(heap), 0)]      \
         : nullptr)
