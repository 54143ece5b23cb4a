#include "sketch/sets/last_seen.h"

#include "base/memory.h"

#include <stdlib.h>

struct sighting {
    uint64_t hash; /* 0 in a free slot */
    int64_t time;
};

static struct sighting *slot_for(const struct last_seen *last_seen, uint64_t hash)
{
    size_t at = (size_t)((__uint128_t)hash * last_seen->slot_count >> 64);
    while (last_seen->slots[at].hash && last_seen->slots[at].hash != hash)
        at = at + 1 < last_seen->slot_count ? at + 1 : 0;
    return &last_seen->slots[at];
}

/* It goes by the earlier of two rows, so that one wild time cannot empty the table. */
static void drop_expired(struct last_seen *last_seen, int64_t now)
{
    struct last_seen old = *last_seen;
    size_t kept = 0;
    for (size_t i = 0; i < old.slot_count; i++)
        kept += old.slots[i].hash && old.slots[i].time > now - last_seen->window;
    last_seen->slot_count = 3 * kept + 1024;
    last_seen->slots = memory_zeroed(last_seen->slot_count, sizeof *last_seen->slots);
    last_seen->used = kept;
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].hash && old.slots[i].time > now - last_seen->window)
            *slot_for(last_seen, old.slots[i].hash) = old.slots[i];
    memory_free(old.slots);
}

bool last_seen_see(struct last_seen *last_seen, uint64_t hash, int64_t time)
{
    if (3 * last_seen->used >= 2 * last_seen->slot_count)
        drop_expired(last_seen, time < last_seen->previous ? time : last_seen->previous);
    last_seen->previous = time;
    struct sighting *slot = slot_for(last_seen, hash | 1);
    bool seen = slot->hash && llabs(time - slot->time) < last_seen->window;
    last_seen->used += !slot->hash;
    if (!seen || time > slot->time)
        *slot = (struct sighting){hash | 1, time};
    return seen;
}
