#include "wire/segment/packing.h"

#include "base/rows/client.h"
#include "sketch/countmin/cells.h"

struct packed_head {
    uint32_t server_count, heavy_count, cell_size, unused;
};

struct packed_server {
    uint64_t name, data;
    uint32_t name_size, total;
    uint32_t listed;  /* 0 if dense */
    uint32_t counted; /* 1 if counts follow the keys */
};

struct packed_heavy {
    uint64_t key, label;
    uint32_t label_size, slot;
};

static size_t aligned(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static size_t list_size(size_t listed, bool counted)
{
    return aligned(listed * (sizeof(uint64_t) + counted * sizeof(uint32_t)), sizeof(uint64_t));
}

static size_t tables_size(size_t server_count, size_t heavy_count)
{
    return sizeof(struct packed_head) + server_count * sizeof(struct packed_server) +
           heavy_count * sizeof(struct packed_heavy);
}

/* A row's squares add up to at most largest * total, and by Cauchy-Schwarz no product of two rows
 * is more than the greater of their sums of squares. */
static unsigned cell_size_needed(const struct shape *shape, const struct server_sketch *server)
{
    if (server->cell_size == 1 && cell_limit(1) * server->total <= INT32_MAX)
        return 1;
    uint32_t largest = CPU_CHOOSE(cells_kernel)
                           ->largest(server->cells, server->cell_size, shape_cell_count(shape));
    return (uint64_t)largest * server->total <= INT32_MAX ? cell_size_for(largest) : 4;
}

/* The size that suits this server as well as those so far. */
static unsigned cell_size_with(const struct shape *shape, const struct server_sketch *server,
                               unsigned so_far)
{
    if (!server->cells || so_far == 4 || (so_far == 2 && server->total < cell_limit(2)))
        return so_far;
    unsigned needed = cell_size_needed(shape, server);
    return needed > so_far ? needed : so_far;
}

struct packing packing_plan(const struct snapshot *snapshot)
{
    struct packing plan = {.cell_size = 1};
    size_t dense = 0;
    size_t lists = 0;
    size_t text = 0;
    for (uint32_t i = 0; i < snapshot->server_count; i++) {
        const struct server_sketch *server = &snapshot->servers[i];
        plan.cell_size = cell_size_with(snapshot->shape, server, plan.cell_size);
        dense += server->cells != nullptr;
        lists += list_size(server->listed, server->counts);
        text += server->name.size;
    }
    for (uint32_t i = 0; i < snapshot->heavy_count; i++)
        text += snapshot->heavy[i].label.size;
    plan.cells_start =
        aligned(tables_size(snapshot->server_count, snapshot->heavy_count), PACKING_ALIGNMENT);
    plan.lists_start =
        plan.cells_start + dense * shape_cell_count(snapshot->shape) * plan.cell_size;
    plan.text_start = plan.lists_start + lists;
    plan.size = aligned(plan.text_start + text, PACKING_ALIGNMENT);
    return plan;
}

/* Copies to offset *next, which it returns and moves on. */
static size_t put(char *bytes, size_t *next, const void *data, size_t size)
{
    if (size)
        memcpy(bytes + *next, data, size);
    *next += size;
    return *next - size;
}

/* `next` holds where the next cells, list and text go. */
static struct packed_server pack_server(const struct shape *shape,
                                        const struct server_sketch *server, struct packing *next,
                                        char *bytes)
{
    struct packed_server packed = {
        .name = put(bytes, &next->text_start, server->name.data, server->name.size),
        .data = server->cells ? next->cells_start : next->lists_start,
        .name_size = (uint32_t)server->name.size,
        .total = server->total,
        .listed = server->listed,
        .counted = server->counts != nullptr,
    };
    size_t listed = server->listed;
    void *data = bytes + packed.data;
    if (!server->cells) {
        uint64_t *keys = memcpy(data, server->keys, listed * sizeof *keys);
        if (server->counts)
            memcpy(keys + listed, server->counts, listed * sizeof *server->counts);
        next->lists_start += list_size(listed, server->counts);
        return packed;
    }
    CPU_CHOOSE(cells_kernel)
        ->convert(data, next->cell_size, server->cells, server->cell_size, shape_cell_count(shape));
    next->cells_start += shape_cell_count(shape) * next->cell_size;
    return packed;
}

void packing_write(const struct snapshot *snapshot, const struct packing *plan, char *bytes)
{
    struct packing next = *plan;
    struct packed_head *head = (void *)bytes;
    struct packed_server *servers = (void *)(head + 1);
    struct packed_heavy *heavy = (void *)(servers + snapshot->server_count);
    *head = (struct packed_head){snapshot->server_count, snapshot->heavy_count, plan->cell_size, 0};
    /* Backwards, because the last servers were updated last, and are still in the cache. */
    for (uint32_t i = snapshot->server_count; i--;)
        servers[i] = pack_server(snapshot->shape, &snapshot->servers[i], &next, bytes);
    for (uint32_t i = 0; i < snapshot->heavy_count; i++) {
        const struct heavy_client *client = &snapshot->heavy[i];
        size_t label = put(bytes, &next.text_start, client->label.data, client->label.size);
        heavy[i] =
            (struct packed_heavy){client->key, label, (uint32_t)client->label.size, client->slot};
    }
}

static bool holds(struct slice bytes, uint64_t offset, uint64_t size)
{
    return offset <= bytes.size && size <= bytes.size - offset;
}

static bool unpack_server(const struct shape *shape, unsigned cell_size, struct slice bytes,
                          struct packed_server packed, struct server_sketch *server)
{
    size_t listed = packed.listed;
    size_t size = listed ? list_size(listed, packed.counted) : shape_cell_count(shape) * cell_size;
    if (!holds(bytes, packed.name, packed.name_size) || !holds(bytes, packed.data, size) ||
        packed.data % sizeof(uint64_t) || (!packed.counted && listed > SNAPSHOT_MOST_UNCOUNTED))
        return false;
    const uint64_t *data = (const void *)(bytes.data + packed.data);
    *server =
        (struct server_sketch){.name = {bytes.data + packed.name, packed.name_size},
                               .total = packed.total,
                               .listed = packed.listed,
                               .cells = listed ? nullptr : data,
                               .cell_size = cell_size,
                               .keys = data,
                               .counts = packed.counted ? (const void *)(data + listed) : nullptr};
    uint32_t empty = 0;
    for (size_t i = 0; server->counts && i < listed; i++)
        empty |= server->counts[i] == 0;
    return !empty;
}

static bool unpack_heavy(const struct shape *shape, struct slice bytes, struct packed_heavy packed,
                         struct heavy_client *client)
{
    if (!holds(bytes, packed.label, packed.label_size) || packed.slot >= shape->heavy_slots)
        return false;
    *client = (struct heavy_client){
        packed.key, packed.slot, {bytes.data + packed.label, packed.label_size}};
    return !packed.label_size || client_label_is_valid(client->label);
}

static bool unpack(struct unpacked *view, const struct shape *shape, struct slice bytes)
{
    if (bytes.size < sizeof(struct packed_head))
        return false;
    struct packed_head head = *(const struct packed_head *)(const void *)bytes.data;
    if (tables_size(head.server_count, head.heavy_count) > bytes.size ||
        (head.cell_size != 1 && head.cell_size != 2 && head.cell_size != 4))
        return false;
    MEMORY_RESERVE(view->servers, view->server_capacity, head.server_count);
    MEMORY_RESERVE(view->heavy, view->heavy_capacity, head.heavy_count);
    view->snapshot =
        (struct snapshot){shape, head.server_count, head.heavy_count, view->servers, view->heavy};
    const struct packed_server *servers = (const void *)(bytes.data + sizeof head);
    const struct packed_heavy *heavy = (const void *)(servers + head.server_count);
    for (uint32_t i = 0; i < head.server_count; i++)
        if (!unpack_server(shape, head.cell_size, bytes, servers[i], &view->servers[i]))
            return false;
    for (uint32_t i = 0; i < head.heavy_count; i++)
        if (!unpack_heavy(shape, bytes, heavy[i], &view->heavy[i]))
            return false;
    return true;
}

bool packing_read(struct unpacked *view, const struct shape *shape, struct slice bytes)
{
    return unpack(view, shape, bytes) || error_set("a snapshot in the segment is damaged");
}

void packing_free(struct unpacked *view)
{
    memory_free(view->servers);
    memory_free(view->heavy);
}
