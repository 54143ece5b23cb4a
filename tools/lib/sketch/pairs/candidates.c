#include "sketch/pairs/candidates.h"

#include "base/hash.h"
#include "sketch/countmin/estimate.h"
#include "sketch/window/queue.h"

#include <math.h>
#include <stdlib.h>

/* Kept from one snapshot to the next, which spares the kernel handing out the same pages again. */
struct scratch {
    void *bytes;
    size_t size;
};

static void *scratch_for(struct roster *roster, const struct member *member, size_t size)
{
    struct scratch *scratch = &roster->scratch[member->index];
    if (size > scratch->size) {
        memory_free(scratch->bytes);
        *scratch = (struct scratch){memory_aligned(size, 1), size};
    }
    return scratch->bytes;
}

uint64_t list_product(const struct shape *shape, const struct server_sketch *list, unsigned row,
                      const void *cells, unsigned cell_size)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < list->listed; i++)
        sum += (uint64_t)list->counts[i] *
               cells_get(cells, cell_size, shape_column(shape, row, list->hashes[i]));
    return sum;
}

static uint32_t *spread_of(struct roster *roster)
{
    if (!roster->spread)
        roster->spread =
            memory_zeroed(shape_cell_count(roster->snapshot->shape), sizeof *roster->spread);
    return roster->spread;
}

const uint32_t *roster_spread(struct roster *roster, const struct server_sketch *list,
                              uint32_t step)
{
    const struct shape *shape = roster->snapshot->shape;
    uint32_t *cells = spread_of(roster);
    for (unsigned row = 0; row < shape->depth; row++)
        for (uint32_t i = 0; i < list->listed; i++)
            cells[shape_cell(shape, row, list->hashes[i])] += step * list->counts[i];
    return cells;
}

static uint64_t squares_in_first_row(struct roster *roster, const struct server_sketch *list)
{
    const struct shape *shape = roster->snapshot->shape;
    uint32_t *restrict cells = spread_of(roster);
    uint64_t squares = 0;
    for (uint32_t i = 0; i < list->listed; i++) {
        uint32_t *cell = &cells[shape_column(shape, 0, list->hashes[i])];
        squares += list->counts[i] * (2 * (uint64_t)*cell + list->counts[i]);
        *cell += list->counts[i];
    }
    for (uint32_t i = 0; i < list->listed; i++)
        cells[shape_column(shape, 0, list->hashes[i])] = 0;
    return squares;
}

static double sum_of_squares(const uint32_t *counts, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (uint64_t)counts[i] * counts[i];
    return (double)sum;
}

/* By Cauchy-Schwarz, the norm of row 0. It is nudged up so that rounding never loses a pair. */
static double reach_of(struct roster *roster, const struct server_sketch *sketch)
{
    const struct snapshot *snapshot = roster->snapshot;
    double squares;
    if (sketch->cells) {
        squares = (double)roster->kernel->product(sketch->cells, sketch->cells,
                                                  snapshot->shape->stride, sketch->cell_size);
    } else if (snapshot->shape && sketch->listed > 1) {
        squares = (double)squares_in_first_row(roster, sketch);
    } else {
        squares = sum_of_squares(sketch->counts, sketch->listed);
    }
    return sqrt(squares) * (1 + 1e-12);
}

static int dense_then_farthest(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    if (!a->sketch->cells != !b->sketch->cells)
        return a->sketch->cells ? -1 : 1;
    if (a->reach != b->reach)
        return a->reach > b->reach ? -1 : 1;
    return slice_compare(a->sketch->name, b->sketch->name);
}

/* The bytes that `completed` takes. */
static size_t room_to_complete(const struct snapshot *snapshot, const struct server_sketch *server)
{
    size_t listed = server->listed;
    size_t words =
        (server->counts ? 0 : listed + (listed + 1) / 2) + (snapshot->shape ? listed : 0);
    return words * sizeof(uint64_t);
}

/* Gives the server's list counts and hashes, in room that has been reserved. */
static struct server_sketch completed(struct roster *roster, struct server_sketch server)
{
    const struct shape *shape = roster->snapshot->shape;
    uint64_t *hashes = (void *)(roster->lists.data + roster->lists.size);
    uint64_t *keys = hashes + (shape ? server.listed : 0);
    roster->lists.size += room_to_complete(roster->snapshot, &server);
    server =
        queue_count_clients(server, keys, (uint32_t *)(keys + (server.counts ? 0 : server.listed)));
    server.hashes = hashes;
    if (shape)
        roster->kernel->hash(shape, server.keys, server.listed, hashes);
    return server;
}

static void reserve(struct roster *roster, uint32_t count, size_t list_bytes)
{
    roster->lists.size = 0;
    buffer_reserve(&roster->lists, list_bytes);
    MEMORY_RESERVE(roster->sketches, roster->sketch_capacity, count);
    MEMORY_RESERVE(roster->members, roster->member_capacity, count);
    size_t had = roster->scratch_count;
    MEMORY_RESERVE(roster->scratch, roster->scratch_count, count);
    for (size_t i = had; i < roster->scratch_count; i++)
        roster->scratch[i] = (struct scratch){};
}

void roster_load(struct roster *roster, const struct snapshot *snapshot, double floor)
{
    roster->snapshot = snapshot;
    roster->kernel = CPU_CHOOSE(cells_kernel);
    roster->heavy_indexed = roster->heavy_placed = false;
    const struct server_sketch *servers = snapshot->servers;
    double busiest = 0;
    for (uint32_t i = 0; i < snapshot->server_count; i++)
        busiest = servers[i].total > busiest ? servers[i].total : busiest;
    /* No reach is more than the total, which is known without a look at the clients. */
    double least_total = floor / (busiest * (1 + 1e-12));
    size_t list_bytes = 0;
    for (uint32_t i = 0; i < snapshot->server_count; i++)
        list_bytes += servers[i].total >= least_total ? room_to_complete(snapshot, &servers[i]) : 0;
    reserve(roster, snapshot->server_count, list_bytes);

    struct member *members = roster->members;
    double farthest = 0;
    for (uint32_t i = 0; i < snapshot->server_count; i++) {
        members[i].reach = 0;
        if (servers[i].total >= least_total) {
            roster->sketches[i] = completed(roster, servers[i]);
            members[i].reach = reach_of(roster, &roster->sketches[i]);
        }
        farthest = members[i].reach > farthest ? members[i].reach : farthest;
    }
    roster->count = roster->dense_count = 0;
    for (uint32_t i = 0; i < snapshot->server_count; i++) {
        double reach = members[i].reach;
        if (reach * farthest < floor)
            continue;
        members[roster->count++] =
            (struct member){.sketch = &roster->sketches[i], .index = i, .reach = reach};
        roster->dense_count += snapshot->servers[i].cells != nullptr;
    }
    if (roster->count > 1)
        qsort(members, roster->count, sizeof *members, dense_then_farthest);
}

void roster_free(struct roster *roster)
{
    for (size_t i = 0; i < roster->scratch_count; i++)
        memory_free(roster->scratch[i].bytes);
    memory_free(roster->scratch);
    memory_free(roster->members);
    memory_free(roster->sketches);
    buffer_free(&roster->lists);
    memory_free(roster->spread);
    memory_free(roster->heavy_cells);
    count_map_free(&roster->heavy);
}

const struct heavy_client *roster_heavy_client(struct roster *roster, uint64_t key)
{
    const struct snapshot *snapshot = roster->snapshot;
    if (!roster->heavy_indexed) {
        count_map_clear(&roster->heavy);
        for (uint32_t i = 0; i < snapshot->heavy_count; i++) {
            uint32_t entry = count_map_add(&roster->heavy, snapshot->heavy[i].key, 0);
            roster->heavy.counts[entry] = i + 1;
        }
        roster->heavy_indexed = true;
    }
    uint32_t ordinal = count_map_count(&roster->heavy, key);
    return ordinal ? &snapshot->heavy[ordinal - 1] : nullptr;
}

/* Stops at 0, because a count from a dense pane is an estimate. */
static void take_from_cell(void *cells, unsigned cell_size, size_t index, uint32_t count)
{
    uint32_t cell = cells_get(cells, cell_size, index);
    cells_set(cells, cell_size, index, cell > count ? cell - count : 0);
}

/* For each heavy client in turn, its cell in each row. */
static const uint32_t *cells_of_heavy(struct roster *roster)
{
    const struct snapshot *snapshot = roster->snapshot;
    const struct shape *shape = snapshot->shape;
    if (roster->heavy_placed)
        return roster->heavy_cells;
    MEMORY_RESERVE(roster->heavy_cells, roster->heavy_cell_capacity,
                   (size_t)snapshot->heavy_count * shape->depth);
    for (size_t i = 0; i < snapshot->heavy_count; i++) {
        uint64_t hash = hash_word(snapshot->heavy[i].key, shape->hash_seed);
        for (unsigned row = 0; row < shape->depth; row++)
            roster->heavy_cells[i * shape->depth + row] = (uint32_t)shape_cell(shape, row, hash);
    }
    roster->heavy_placed = true;
    return roster->heavy_cells;
}

/* Returns the sum of the squares of the counts set aside. */
static double divide_cells(struct member *member, struct roster *roster)
{
    const struct snapshot *snapshot = roster->snapshot;
    const struct shape *shape = snapshot->shape;
    unsigned cell_size = member->sketch->cell_size;
    const void *slots = cells_from(member->sketch->cells, cell_size, shape_heavy_start(shape));
    uint64_t squares = roster->kernel->product(slots, slots, shape->heavy_slots, cell_size);
    if (!squares)
        return 0;

    size_t size = shape_heavy_start(shape) * cell_size;
    void *rest = memcpy(scratch_for(roster, member, size), member->sketch->cells, size);
    member->rest.cells = rest;
    const uint32_t *cells = cells_of_heavy(roster);
    unsigned depth = shape->depth;
    for (uint32_t i = 0; i < snapshot->heavy_count; i++, cells += depth) {
        uint32_t count = cells_get(slots, cell_size, snapshot->heavy[i].slot);
        for (unsigned row = 0; count && row < depth; row++)
            take_from_cell(rest, cell_size, cells[row], count);
        member->rest.total -= count < member->rest.total ? count : member->rest.total;
    }
    return (double)squares;
}

/* Copies the list with the rest at the front and the heavy clients at the back. */
static double divide_list(struct member *member, struct roster *roster)
{
    const struct server_sketch *list = member->sketch;
    uint64_t *words =
        scratch_for(roster, member, list->listed * (sizeof(uint64_t) + sizeof(uint32_t)));
    uint32_t *counts = (uint32_t *)(words + list->listed);
    uint32_t front = 0;
    uint32_t back = list->listed;
    for (uint32_t i = 0; i < list->listed; i++) {
        const struct heavy_client *heavy = roster_heavy_client(roster, list->keys[i]);
        uint32_t at = heavy ? --back : front++;
        words[at] = heavy ? heavy->slot : list->hashes[i];
        counts[at] = list->counts[i];
        member->rest.total -= heavy ? list->counts[i] : 0;
    }
    member->rest = (struct server_sketch){
        .total = member->rest.total, .listed = front, .hashes = words, .counts = counts};
    member->heavy_listed = list->listed - back;
    member->slots = words + back;
    member->in_slots = counts + back;
    return sum_of_squares(member->in_slots, member->heavy_listed);
}

void member_study(struct member *member, struct roster *roster)
{
    if (member->studied)
        return;
    member->studied = true;
    member->rest = *member->sketch;
    const struct shape *shape = roster->snapshot->shape;
    const struct server_sketch *rest = &member->rest;
    double squares = 0;
    double doubt = 0;
    if (rest->cells) {
        unsigned cell_size = rest->cell_size;
        uint64_t products[SHAPE_MOST_DEPTH];
        squares = divide_cells(member, roster);
        for (unsigned row = 0; row < shape->depth; row++) {
            const void *cells = cells_from(rest->cells, cell_size, shape_row_start(shape, row));
            products[row] = roster->kernel->product(cells, cells, shape->stride, cell_size);
        }
        member->rest_squares = estimate_squares(shape, products, rest->total);
        doubt = 5 * member->rest_squares * sqrt(2.0 / shape->width / shape->depth);
    } else {
        if (roster->dense_count)
            squares = divide_list(member, roster);
        member->rest_squares = sum_of_squares(rest->counts, rest->listed);
    }
    squares += member->rest_squares;
    member->norm = sqrt(squares);
    member->lowest_norm = sqrt(fmax(squares - doubt, fmin(squares, member->sketch->total)));
}
