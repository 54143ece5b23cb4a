#include "sketch/sets/last_seen.h"

#include "base/memory.h"

#include <stdlib.h>

struct sighting {
    uint64_t hash; /* 0 in a free slot */
    int64_t time;
};

static struct sighting *slot_for(const struct recent *recent, uint64_t hash)
{
    size_t at = (size_t)((__uint128_t)hash * recent->slot_count >> 64);
    while (recent->slots[at].hash && recent->slots[at].hash != hash)
        at = at + 1 < recent->slot_count ? at + 1 : 0;
    return &recent->slots[at];
}

/* It goes by the earlier of two rows, so that one wild time cannot empty the table. */
static void drop_expired(struct recent *recent, int64_t now)
{
    struct recent old = *recent;
    size_t kept = 0;
    for (size_t i = 0; i < old.slot_count; i++)
        kept += old.slots[i].hash && old.slots[i].time > now - recent->window;
    recent->slot_count = 3 * kept + 1024;
    recent->slots = memory_zeroed(recent->slot_count, sizeof *recent->slots);
    recent->used = kept;
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].hash && old.slots[i].time > now - recent->window)
            *slot_for(recent, old.slots[i].hash) = old.slots[i];
    memory_free(old.slots);
}

bool recent_see(struct recent *recent, uint64_t hash, int64_t time)
{
    if (3 * recent->used >= 2 * recent->slot_count)
        drop_expired(recent, time < recent->previous ? time : recent->previous);
    recent->previous = time;
    struct sighting *slot = slot_for(recent, hash | 1);
    bool seen = slot->hash && llabs(time - slot->time) < recent->window;
    recent->used += !slot->hash;
    if (!seen || time > slot->time)
        *slot = (struct sighting){hash | 1, time};
    return seen;
}
