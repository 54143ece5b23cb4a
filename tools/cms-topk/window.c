#include "window.h"

#include "base/containers/heap.h"

struct open_pane {
    int64_t end;
    struct top_keys keys;
};

struct closed_pane {
    struct heap_key end;
    struct top_key *keys;
    size_t count;
    double floor;
};

struct top_keys *key_window_pane(struct key_window *window, int64_t end)
{
    if (!window->pane_count)
        return window->sum;
    ARRAY_EACH (pane, &window->open)
        if (pane->end == end)
            return &pane->keys;
    array_add(&window->open, (struct open_pane){end, {window->sum->capacity}});
    return &array_last(&window->open)->keys;
}

/* While the sum is over its capacity, each pane keeps only its share of that. */
static void close_pane(struct key_window *window, struct open_pane *pane)
{
    constexpr size_t FEWEST = 256;
    struct top_keys *sum = window->sum;
    struct top_keys *keys = &pane->keys;
    if (sum->keys.count - sum->gone > sum->capacity)
        top_keys_thin(keys, 2 * sum->capacity / window->pane_count + FEWEST);
    top_keys_add(sum, keys);
    array_shrink(&keys->keys);
    struct closed_pane closed = {{pane->end}, keys->keys.items, keys->keys.count, keys->floor};
    heap_add(&window->closed, closed);
    keys->keys.items = nullptr;
    top_keys_free(keys);
}

void key_window_close(struct key_window *window, int64_t gone)
{
    while (window->closed.count && window->closed.items->end.time <= gone) {
        struct closed_pane *pane = window->closed.items;
        top_keys_take_away(window->sum, pane->keys, pane->count, pane->floor);
        memory_free(pane->keys);
        heap_drop_first(&window->closed);
    }
    ARRAY_EACH (pane, &window->open)
        close_pane(window, pane);
    window->open.count = 0;
}
