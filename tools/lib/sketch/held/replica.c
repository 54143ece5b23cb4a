#include "sketch/held/replica.h"

#include <math.h>

static bool damaged(void)
{
    return error_set("a snapshot in the segment is damaged");
}

bool replica_name_servers(struct replica *replica, const struct snapshot *snapshot)
{
    if (snapshot->whole)
        replica_free(replica);
    struct slice list = snapshot->names;
    for (struct slice name; label_list_take(&list, &name);) {
        uint32_t number = replica->names.count;
        if (!name.size || names_add(&replica->names, name) != number)
            return damaged();
    }
    return !list.size || damaged();
}

bool replica_apply(struct replica *replica, const struct snapshot *snapshot)
{
    struct sketches *sketches = &replica->sketches;
    if (snapshot->whole)
        sketches->keeps_lists = sketches->shape && (replica->needs_sketches || snapshot->level ||
                                                    snapshot->cells.count);
    else if (snapshot->level != replica->level || (snapshot->cells.count && !snapshot->level))
        return damaged();
    replica->level = snapshot->level;
    replica->imported = snapshot->imported;
    replica->omitted = snapshot->omitted;
    return (held_counts_apply(&replica->held, snapshot, sketches->shape, replica->names.count) &&
            sketches_apply(sketches, snapshot, replica->names.count)) ||
           damaged();
}

/* Adds the held counts to the sketches, or takes them from their remainders. */
static void count_held(struct replica *replica, bool from_remainders)
{
    count_list counts = {};
    held_counts_list(&replica->held, &counts);
    for (struct count_span rest = {counts.items, counts.count, from_remainders}; rest.count;) {
        struct count_span run = counts_take_run(&rest);
        uint32_t server = run.items->server;
        if (!from_remainders)
            sketch_count(replica_sketch(replica, server), replica->sketches.shape, run);
        else if (replica_unheld(replica, server))
            sketch_count(&replica->remainders.items[server].sketch, replica->sketches.shape, run);
    }
    array_free(&counts);
}

static void free_remainders(struct replica *replica)
{
    ARRAY_EACH (remainder, &replica->remainders)
        sketch_free(&remainder->sketch);
    replica->remainders.count = 0;
}

/* Without its heavy clients, a sketch is far less noisy. One whose counts are all held stands for
 * its own remainder, since it is only multiplied by those of others. */
static void find_remainders(struct replica *replica)
{
    struct sketches *sketches = &replica->sketches;
    array_extend(&replica->remainders, replica->names.count);
    for (uint32_t i = 0; i < replica->names.count; i++) {
        struct sketch *sketch = &replica->remainders.items[i].sketch;
        if (replica_unheld(replica, i) && replica->held.servers.items[i].requests)
            *sketch = sketch_copy(replica_sketch(replica, i), sketches->shape);
        sketch->total = replica_unheld(replica, i);
    }
    count_held(replica, true);
    for (uint32_t i = 0; i < replica->names.count; i++) {
        struct remainder *remainder = &replica->remainders.items[i];
        if (remainder->sketch.cells.data)
            cells_resize(&remainder->sketch.cells, sketches->shape, sketches->cell_size);
        remainder->rest = remainder->whole = estimate_squares(sketches, replica_sketch(replica, i));
        if (remainder->sketch.total && replica->held.servers.items[i].requests)
            remainder->rest = estimate_squares(sketches, &remainder->sketch);
    }
}

void replica_prepare(struct replica *replica)
{
    struct sketches *sketches = &replica->sketches;
    size_t most_listed = sketches->shape ? sketches_most_listed(sketches->shape) : SIZE_MAX;
    replica->present = 0;
    for (uint32_t i = 0; i < replica->names.count; i++) {
        replica->present += replica_sketch(replica, i)->total > 0;
        if (replica->held.servers.items[i].clients <= most_listed)
            continue;
        if (!sketches->keeps_lists)
            count_held(replica, false);
        sketches->keeps_lists = true;
        sketch_make_cells(replica_sketch(replica, i), sketches->shape);
    }
    if (sketches->keeps_lists)
        sketches_unify(sketches);
    free_remainders(replica);
    if (replica->level == SAMPLE_NONE)
        find_remainders(replica);
}

/* What one side's held clients have in the other's remainder shows only in the whole sketches. That
 * is mostly noise, so it counts only if it stands out. */
struct estimate replica_estimate(struct replica *replica, uint32_t x, uint32_t y, double held)
{
    constexpr double standing_out = 4;
    const struct shape *shape = replica->sketches.shape;
    const struct remainder *a = &replica->remainders.items[x];
    const struct remainder *b = &replica->remainders.items[y];
    if (!replica_unheld(replica, x) && !replica_unheld(replica, y))
        return (struct estimate){held, 0, held, held};
    struct estimate rest = estimate_product(&replica->sketches, a->rest, b->rest);
    struct estimate sum = {held + rest.value, rest.noise, held + rest.low, held + rest.high};
    bool is_all = !replica_unheld(replica, x) || !replica_unheld(replica, y) ||
                  (a->rest.sketch == a->whole.sketch && b->rest.sketch == b->whole.sketch);
    if (is_all)
        return sum;
    struct estimate whole = estimate_product(&replica->sketches, a->whole, b->whole);
    double noise = sqrt(a->whole.squares * b->whole.squares / shape->width / shape->depth);
    if (whole.value > sum.value + standing_out * noise)
        sum = (struct estimate){whole.value, whole.noise, sum.low};
    sum.high = fmax(whole.high, sum.value);
    return sum;
}

void replica_free(struct replica *replica)
{
    names_free(&replica->names);
    held_counts_free(&replica->held);
    sketches_free(&replica->sketches);
    free_remainders(replica);
    array_free(&replica->remainders);
}
