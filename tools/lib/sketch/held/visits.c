#include "sketch/held/visits.h"

static_assert(sizeof(wchar_t) == sizeof(uint32_t), "wmemchr searches the servers");

/* Lays the counts out afresh, with room for one more server. */
static void reshape(struct visits *visits, size_t server_count)
{
    constexpr uint32_t LEAST_DENSE = 12;
    constexpr size_t THINNEST_DENSE = 6;
    struct visits old = *visits;
    visits->is_dense = old.width >= LEAST_DENSE && old.width * THINNEST_DENSE >= server_count;
    visits->capacity = visits->is_dense ? (uint32_t)(server_count + server_count / 8)
                                        : old.width + old.width / 2 + 2;
    visits->servers = memory_zeroed(visits->capacity, 3 * sizeof *visits->servers);
    visits->length = visits->is_dense ? (uint32_t)server_count : 0;
    for (uint32_t server = 0; visits->is_dense && server < visits->capacity; server++)
        visits->servers[server] = server;
    for (uint32_t from = 0; from < old.length; from++) {
        struct visit visit = visits_at(&old, from);
        if (!visit.certain && !visit.by_chance)
            continue;
        uint32_t to = visits->is_dense ? old.servers[from] : visits->length++;
        visits->servers[to] = old.servers[from];
        visits_certain(visits)[to] = visit.certain;
        visits_by_chance(visits)[to] = visit.by_chance;
    }
    memory_free(old.servers);
}

void visits_set(struct visits *visits, uint32_t place, uint32_t server, struct visit visit,
                size_t server_count)
{
    constexpr uint32_t EMPTIEST = 24;
    if (UNLIKELY(place >= visits->capacity)) {
        reshape(visits, server_count);
        place = visits_find(visits, server);
    }
    struct visit old = visits_at(visits, place);
    bool present = visit.certain || visit.by_chance;
    visits->width += (uint32_t)(present - (old.certain || old.by_chance));
    visits->by_chance_width += (uint32_t)((visit.by_chance > 0) - (old.by_chance > 0));
    if (place >= visits->length) {
        visits->length = place + 1;
        visits->servers[place] = server;
    }
    if (!present && !visits->is_dense) {
        uint32_t last = --visits->length;
        visits->servers[place] = visits->servers[last];
        visit = (struct visit){visits_certain(visits)[last], visits_by_chance(visits)[last]};
        visits_by_chance(visits)[last] = 0;
        if (place == last)
            visit.by_chance = 0;
    }
    visits_certain(visits)[place] = visit.certain;
    if (visit.by_chance || old.by_chance)
        visits_by_chance(visits)[place] = visit.by_chance;
    if (UNLIKELY(!present && visits->width && visits->capacity > EMPTIEST * visits->width))
        reshape(visits, server_count);
}
