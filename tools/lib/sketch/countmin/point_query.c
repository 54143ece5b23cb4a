#include "sketch/countmin/point_query.h"

#include "base/hash.h"
#include "sketch/countmin/cells.h"

static struct point_count from_list(const struct server_sketch *server, uint64_t key)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < server->listed; i++)
        if (server->keys[i] == key)
            count += server->counts ? server->counts[i] : 1;
    return (struct point_count){count, count, count};
}

struct point_count point_query(const struct snapshot *snapshot, const struct server_sketch *server,
                               uint64_t key)
{
    if (!server->cells)
        return from_list(server, key);
    const struct shape *shape = snapshot->shape;
    uint64_t hash = hash_word(key, shape->hash_seed);
    uint64_t least = UINT64_MAX;
    uint64_t noise = UINT64_MAX; /* the same query for a client who made no requests */
    for (unsigned row = 0; row < shape->depth; row++) {
        uint64_t own = cells_get(server->cells, server->cell_size, shape_cell(shape, row, hash));
        uint64_t other = cells_get(server->cells, server->cell_size,
                                   shape_cell(shape, row, hash_word(hash, shape->hash_seed)));
        least = own < least ? own : least;
        noise = other < noise ? other : noise;
    }
    uint64_t slack = (uint64_t)(shape->epsilon * server->total);
    struct point_count count = {least > noise ? least - noise : 0, least,
                                least > slack ? least - slack : 0};
    for (uint32_t i = 0; i < snapshot->heavy_count; i++)
        if (snapshot->heavy[i].key == key)
            count.estimate = cells_get(server->cells, server->cell_size,
                                       shape_heavy_start(shape) + snapshot->heavy[i].slot);
    count.estimate = count.estimate > count.at_least ? count.estimate : count.at_least;
    return count;
}
