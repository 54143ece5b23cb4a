/* An array that grows. A zeroed one is empty. Each macro takes the array's address, and may
 * evaluate its arguments more than once. Growing may move the items. */
#pragma once

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define ARRAY_ITEM_SIZE(array) sizeof(typeof(*(array)->items))

#define ARRAY_EACH(item, array)                                                                    \
    for (typeof_unqual((array)->items)(item) = (array)->items;                                     \
         (size_t)((item) - (array)->items) < (array)->count; (item)++)

/* Makes room for `total` items, and leaves the count alone. */
#define array_reserve(array, total)                                                                \
    ((void)((total) > (array)->capacity &&                                                         \
            ((array)->items =                                                                      \
                 memory_grow((array)->items, &(array)->capacity, total, ARRAY_ITEM_SIZE(array)))))

/* Sets the count. New items are not initialised. */
#define array_resize(array, total) (array_reserve(array, total), (void)((array)->count = (total)))

/* Adds zeroed items until there are at least `total`. */
#define array_extend(array, total)                                                                 \
    ((void)((total) > (array)->count &&                                                            \
            (array_reserve(array, total),                                                          \
             memset((array)->items + (array)->count, 0,                                            \
                    ((total) - (array)->count) * ARRAY_ITEM_SIZE(array)),                          \
             (array)->count = (total))))

#define array_add(array, ...)                                                                      \
    (array_reserve(array, (array)->count + 1), (array)->items[(array)->count] = (__VA_ARGS__),     \
     (void)(array)->count++)

#define array_insert(array, at, ...)                                                               \
    (array_reserve(array, (array)->count + 1),                                                     \
     memmove((array)->items + (at) + 1, (array)->items + (at),                                     \
             ((array)->count++ - (at)) * ARRAY_ITEM_SIZE(array)),                                  \
     (void)((array)->items[at] = (__VA_ARGS__)))

#define array_drop_first(array, dropped)                                                           \
    ((void)((dropped) && memmove((array)->items, (array)->items + (dropped),                       \
                                 ((array)->count -= (dropped)) * ARRAY_ITEM_SIZE(array))))

/* Gives back the room that is not in use, if that is much. */
#define array_shrink(array)                                                                        \
    ((void)((array)->capacity > (array)->count + (array)->count / 8 + 8 &&                         \
            ((array)->items = memory_resize((array)->items, (array)->capacity = (array)->count,    \
                                            ARRAY_ITEM_SIZE(array)))))

#define array_last(array) (&(array)->items[(array)->count - 1])

#define array_sort(array, order)                                                                   \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, ARRAY_ITEM_SIZE(array), order)     \
                        : (void)0)

#define array_free(array)                                                                          \
    (memory_free((array)->items), (array)->items = nullptr,                                        \
     (void)((array)->count = (array)->capacity = 0))
