#include "sketch/sets/last_seen.h"

#include "base/clock.h"

#include <stdlib.h>

/* Keeps every time in the map above 0. */
constexpr int64_t time_bias = 2 * TIME_LIMIT;

static void drop_until(struct last_seen *last_seen, int64_t time)
{
    struct key_map fresh = {};
    size_t kept = 0;
    KEY_MAP_EACH (entry, &last_seen->times)
        kept += (int64_t)entry->value > time;
    key_map_reserve(&fresh, kept + 256);
    KEY_MAP_EACH (entry, &last_seen->times)
        if ((int64_t)entry->value > time)
            *key_map_at(&fresh, entry->key) = entry->value;
    key_map_free(&last_seen->times);
    last_seen->times = fresh;
}

bool last_seen_see(struct last_seen *last_seen, uint64_t hash, int64_t time)
{
    time += time_bias;
    /* It goes by the earlier of two rows, so that one wild time cannot empty the table. */
    if (key_map_is_full(&last_seen->times))
        drop_until(last_seen,
                   (time < last_seen->previous ? time : last_seen->previous) - last_seen->window);
    last_seen->previous = time;
    int64_t *last = (int64_t *)key_map_at(&last_seen->times, hash);
    bool seen = *last && llabs(time - *last) < last_seen->window;
    if (!seen || time > *last)
        *last = time;
    return seen;
}
