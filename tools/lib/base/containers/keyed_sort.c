#include "base/containers/keyed_sort.h"

#include "base/hash.h"

static void swap(struct keyed *a, struct keyed *b)
{
    struct keyed kept = *a;
    *a = *b;
    *b = kept;
}

/* Returns where the pivot ends up. No branch depends on the keys. */
static size_t partition(struct keyed *items, size_t count)
{
    struct keyed *last = &items[count - 1];
    swap(&items[(hash_word(last->key, count) >> 32) * count >> 32], last);
    size_t lesser = 0;
    for (struct keyed *item = items; item < last; item++) {
        size_t step = item->key < last->key;
        swap(item, &items[lesser]);
        lesser += step;
    }
    swap(&items[lesser], last);
    return lesser;
}

void keyed_sort(struct keyed *items, size_t count)
{
    while (count > 1) {
        size_t pivot = partition(items, count);
        keyed_sort(items + pivot + 1, count - pivot - 1);
        count = pivot;
    }
}

void keyed_select(struct keyed *items, size_t count, size_t nth)
{
    for (size_t first = 0, pivot;
         (pivot = first + partition(items + first, count - first)) != nth;) {
        if (pivot < nth)
            first = pivot + 1;
        else
            count = pivot;
    }
}
