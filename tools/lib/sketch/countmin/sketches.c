#include "sketch/countmin/sketches.h"

#include <math.h>

void sketch_tidy(struct sketch *sketch)
{
    count_list *list = &sketch->list;
    if (list->count == sketch->size_when_tidied)
        return;
    counts_combine_in_place(list);
    size_t kept = 0;
    ARRAY_EACH (count, list) {
        list->items[kept] = *count;
        kept += count->requests != 0;
    }
    sketch->size_when_tidied = list->count = kept;
    if (list->capacity > 8 * kept + 64)
        array_shrink(list);
}

void sketch_make_cells(struct sketch *sketch, const struct shape *shape)
{
    if (sketch->cells.data)
        return;
    sketch_tidy(sketch);
    cells_count(&sketch->cells, shape, counts_span(&sketch->list));
    array_free(&sketch->list);
    sketch->size_when_tidied = 0;
}

void sketch_count(struct sketch *sketch, const struct shape *shape, struct count_span counts)
{
    constexpr size_t SPARE = 16;
    sketch->reach = 0;
    if (sketch->cells.data) {
        cells_count(&sketch->cells, shape, counts);
        return;
    }
    for (const struct count *count = counts.items; count < counts.items + counts.count; count++)
        array_add(
            &sketch->list,
            (struct count){count->key, 0, counts.leaving ? -count->requests : count->requests});
    if (sketch->list.count <= 2 * sketch->size_when_tidied + SPARE)
        return;
    sketch_tidy(sketch);
    if (sketch->list.count > sketches_most_listed(shape))
        sketch_make_cells(sketch, shape);
}

struct sketch sketch_copy(const struct sketch *sketch, const struct shape *shape)
{
    struct sketch copy = {sketch->cells, .total = sketch->total};
    if (copy.cells.data)
        copy.cells.data = memory_copy(copy.cells.data, shape_cell_count(shape) * copy.cells.size);
    ARRAY_EACH (count, &sketch->list)
        array_add(&copy.list, *count);
    return copy;
}

void sketch_free(struct sketch *sketch)
{
    cells_free(&sketch->cells);
    array_free(&sketch->list);
    *sketch = (struct sketch){};
}

static bool apply_cells(struct sketches *sketches, const struct snapshot *snapshot, bool leaving)
{
    ARRAY_EACH (each, &snapshot->cells) {
        if (each->server >= sketches->servers.count)
            return false;
        if (each->leaving != leaving)
            continue;
        struct sketch *sketch = &sketches->servers.items[each->server];
        uint32_t step = leaving ? STEP_DOWN : 1;
        sketch_make_cells(sketch, sketches->shape);
        cells_add(&sketch->cells, sketches->shape, &each->cells, step);
        if (snapshot->whole)
            cells_shrink(&sketch->cells, sketches->shape);
        sketch->total += step * each->cells.total;
        sketch->reach = 0;
    }
    return true;
}

/* In a whole snapshot, those servers that came with cells have their counts in them. */
static bool apply_counts(struct sketches *sketches, struct count_span counts, const bool *included)
{
    while (counts.count) {
        struct count_span run = counts_take_run(&counts);
        uint32_t server = count_server(*run.items);
        if (server >= sketches->servers.count)
            return false;
        if (included && included[server])
            continue;
        struct sketch *sketch = &sketches->servers.items[server];
        for (size_t i = 0; i < run.count; i++)
            sketch->total += run.leaving ? -run.items[i].requests : run.items[i].requests;
        if (!sketch->total && !run.leaving)
            return false;
        if (!sketch->total)
            sketch_free(sketch);
        else if (sketches->keeps_lists)
            sketch_count(sketch, sketches->shape, run);
    }
    return true;
}

bool sketches_apply(struct sketches *sketches, const struct snapshot *snapshot, size_t server_count)
{
    array_extend(&sketches->servers, server_count);
    bool *included = nullptr;
    bool sound = apply_cells(sketches, snapshot, !snapshot->whole);
    if (snapshot->whole) {
        included = memory_zeroed(server_count, sizeof *included);
        for (size_t i = 0; i < server_count; i++)
            included[i] = sketches->servers.items[i].cells.data;
    }
    ARRAY_EACH (span, &snapshot->counts)
        sound = sound && apply_counts(sketches, *span, included);
    memory_free(included);
    return sound && (snapshot->whole || apply_cells(sketches, snapshot, false));
}

/* A row's squares add up to at most ceiling * total, and by Cauchy-Schwarz no product of two rows
 * is more than the greater of their sums of squares. */
static unsigned cell_size_needed(const struct sketch *sketch)
{
    return (uint64_t)sketch->cells.ceiling * sketch->total <= INT32_MAX
               ? cell_size_for(sketch->cells.ceiling)
               : 4;
}

void sketches_unify(struct sketches *sketches)
{
    constexpr unsigned BETWEEN_MEASUREMENTS = 64;
    unsigned trusted = sketches->unified++ % BETWEEN_MEASUREMENTS ? sketches->cell_size : 1;
    sketches->cell_size = 1;
    ARRAY_EACH (sketch, &sketches->servers) {
        if (sketch->cells.data && !sketch->total)
            sketch_free(sketch);
        if (sketch->cells.data &&
            (cell_size_needed(sketch) > trusted || sketch->cells.ceiling == UINT32_MAX))
            cells_measure(&sketch->cells, sketches->shape);
        if (sketch->cells.data && cell_size_needed(sketch) > sketches->cell_size)
            sketches->cell_size = cell_size_needed(sketch);
    }
    ARRAY_EACH (sketch, &sketches->servers)
        if (sketch->cells.data)
            cells_resize(&sketch->cells, sketches->shape, sketches->cell_size);
}

static uint32_t column_of(const struct shape *shape, unsigned row, const struct count *count)
{
    return shape_column(shape, row, hash_word(count->key, shape->hash_seed));
}

static uint64_t list_product(const struct shape *shape, const count_list *list, unsigned row,
                             const void *cells, unsigned cell_size)
{
    uint64_t sum = 0;
    ARRAY_EACH (count, list)
        sum +=
            (uint64_t)count->requests * cells_get(cells, cell_size, column_of(shape, row, count));
    return sum;
}

uint64_t sketches_product(struct sketches *sketches, struct sketch *x, unsigned x_row,
                          struct sketch *y, unsigned y_row)
{
    const struct shape *shape = sketches->shape;
    if (y->cells.data && !x->cells.data)
        return sketches_product(sketches, y, y_row, x, x_row);
    sketch_tidy(y);
    if (x->cells.data) {
        const void *row = cells_from(x->cells.data, x->cells.size, shape_row_start(shape, x_row));
        if (!y->cells.data)
            return list_product(shape, &y->list, y_row, row, x->cells.size);
        return CPU_CHOOSE(cells_kernel)
            ->product(row, cells_from(y->cells.data, y->cells.size, shape_row_start(shape, y_row)),
                      shape->stride, x->cells.size);
    }
    cells_resize(&sketches->spread, shape, sizeof(uint32_t));
    uint32_t *row = sketches->spread.data;
    ARRAY_EACH (count, &x->list)
        row[column_of(shape, x_row, count)] += count->requests;
    uint64_t product = list_product(shape, &y->list, y_row, row, sizeof *row);
    ARRAY_EACH (count, &x->list)
        row[column_of(shape, x_row, count)] = 0;
    return product;
}

/* By Cauchy-Schwarz, the norm of row 0. It is nudged up so that rounding never loses a pair. */
double sketches_reach(struct sketches *sketches, struct sketch *sketch)
{
    if (sketch->reach == 0)
        sketch->reach =
            sqrt((double)sketches_product(sketches, sketch, 0, sketch, 0)) * (1 + 1e-12);
    return sketch->reach;
}

uint64_t sketches_textbook(struct sketches *sketches, struct sketch *x, struct sketch *y,
                           double enough)
{
    uint64_t least = UINT64_MAX;
    for (unsigned row = 0; row < sketches->shape->depth && (!row || (double)least >= enough);
         row++) {
        uint64_t product = sketches_product(sketches, x, row, y, row);
        least = product < least ? product : least;
    }
    return least;
}

uint32_t sketch_point(struct sketch *sketch, const struct shape *shape, uint64_t key)
{
    uint32_t least = sketch->cells.data ? UINT32_MAX : 0;
    for (unsigned row = 0; sketch->cells.data && row < shape->depth; row++) {
        uint32_t cell = cells_get(sketch->cells.data, sketch->cells.size,
                                  shape_cell(shape, row, hash_word(key, shape->hash_seed)));
        least = cell < least ? cell : least;
    }
    ARRAY_EACH (count, &sketch->list)
        least += count->key == key ? count->requests : 0;
    return least;
}

void sketches_free(struct sketches *sketches)
{
    ARRAY_EACH (sketch, &sketches->servers)
        sketch_free(sketch);
    array_free(&sketches->servers);
    cells_free(&sketches->spread);
    *sketches = (struct sketches){sketches->shape};
}
