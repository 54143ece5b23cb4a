#include "sketch/pairs/textbook.h"

#include <math.h>

/* This many servers stay in the L2 cache while the others stream past. */
constexpr size_t BLOCK = 4 * TILE;

static struct sketch *sketch_of(const struct textbook *search, const struct candidate *candidate)
{
    return &search->sketches->servers.items[candidate->server];
}

static int farthest_first(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return a->reach != b->reach ? (a->reach > b->reach ? -1 : 1) : a->server < b->server ? -1 : 1;
}

/* A list's reach takes time to find, and its total alone often rules it out. */
static void gather_candidates(struct textbook *search)
{
    struct sketches *sketches = search->sketches;
    double largest_cell = 0;
    search->with_cells.count = search->with_lists.count = 0;
    for (uint32_t i = 0; i < sketches->servers.count; i++) {
        struct sketch *sketch = &sketches->servers.items[i];
        if (sketch->cells.data)
            array_add(&search->with_cells, (struct candidate){sketches_reach(sketches, sketch), i});
        if (sketch->cells.data || search->lists != LISTS_SKIPPED)
            largest_cell =
                fmax(largest_cell, sketch->cells.data ? sketch->cells.ceiling : sketch->total);
    }
    for (uint32_t i = 0; largest_cell > 0 && i < sketches->servers.count; i++) {
        struct sketch *sketch = &sketches->servers.items[i];
        if (!sketch->cells.data && sketch->total * largest_cell >= search->floor)
            array_add(&search->with_lists, (struct candidate){sketches_reach(sketches, sketch), i});
    }
    array_sort(&search->with_cells, farthest_first);
    array_sort(&search->with_lists, farthest_first);
}

/* The last server repeats to fill a tile at the edge. */
static void multiply_tile(const struct textbook *search, size_t first_x, size_t first_y,
                          unsigned row, uint64_t products[TILE_PAIRS])
{
    const struct shape *shape = search->sketches->shape;
    unsigned cell_size = search->sketches->cell_size;
    const void *rows[2][TILE];
    for (size_t i = 0; i < (size_t)2 * TILE; i++) {
        size_t at = (i < TILE ? first_x : first_y) + i % TILE;
        const struct candidate *candidate = at < search->with_cells.count
                                                ? &search->with_cells.items[at]
                                                : array_last(&search->with_cells);
        rows[i / TILE][i % TILE] = cells_from(sketch_of(search, candidate)->cells.data, cell_size,
                                              shape_row_start(shape, row));
    }
    CPU_CHOOSE(cells_kernel)->tile(rows[0], rows[1], shape->stride, cell_size, products);
}

static void search_tile(struct textbook *search, size_t first_x, size_t first_y)
{
    const struct candidate *x = search->with_cells.items + first_x;
    const struct candidate *y = search->with_cells.items + first_y;
    uint64_t least[TILE_PAIRS];
    unsigned alive = 0;
    for (unsigned pair = 0; pair < TILE_PAIRS; pair++) {
        least[pair] = UINT64_MAX;
        alive |= (unsigned)(x + pair / TILE < y + pair % TILE &&
                            first_y + pair % TILE < search->with_cells.count)
                 << pair;
    }
    for (unsigned row = 0; alive && row < search->sketches->shape->depth; row++) {
        uint64_t products[TILE_PAIRS];
        multiply_tile(search, first_x, first_y, row, products);
        for (unsigned left = alive; left; left &= left - 1) {
            unsigned pair = (unsigned)__builtin_ctz(left);
            least[pair] = products[pair] < least[pair] ? products[pair] : least[pair];
            if ((double)least[pair] < search->floor ||
                (!row && !search->could_matter(search->context, x[pair / TILE].server,
                                               y[pair % TILE].server, least[pair])))
                alive &= ~(1U << pair);
        }
    }
    for (; alive; alive &= alive - 1) {
        unsigned pair = (unsigned)__builtin_ctz(alive);
        search->take(search->context, x[pair / TILE].server, y[pair % TILE].server, least[pair]);
    }
}

static void search_cells(struct textbook *search)
{
    const struct candidate *servers = search->with_cells.items;
    size_t count = search->with_cells.count;
    for (size_t block = 0; block < count; block += BLOCK)
        for (size_t y = block; y < count; y += TILE)
            for (size_t x = block; x < block + BLOCK && x <= y; x += TILE)
                if (servers[x].reach * servers[y].reach >= search->floor)
                    search_tile(search, x, y);
}

static void consider(struct textbook *search, const struct candidate *x, const struct candidate *y,
                     uint64_t bound, bool refine)
{
    if ((double)bound < search->floor ||
        !search->could_matter(search->context, x->server, y->server, bound))
        return;
    if (refine)
        bound = sketches_textbook(search->sketches, sketch_of(search, x), sketch_of(search, y),
                                  search->floor);
    if ((double)bound >= search->floor)
        search->take(search->context, x->server, y->server, bound);
}

static void search_mixed(struct textbook *search)
{
    ARRAY_EACH (x, &search->with_cells) {
        double ceiling = sketch_of(search, x)->cells.ceiling;
        ARRAY_EACH (y, &search->with_lists) {
            if (x->reach * y->reach < search->floor)
                break;
            consider(
                search, x, y,
                (uint64_t)fmin(fmin(x->reach * y->reach + 1, ceiling * sketch_of(search, y)->total),
                               1e19),
                true);
        }
    }
}

static size_t column_of(const struct textbook *search, const struct count *count)
{
    const struct shape *shape = search->sketches->shape;
    if (search->lists == LISTS_BOUNDED)
        return hash_scale(hash_quickly(count->key), search->column_ends.count);
    return shape_column(shape, 0, hash_word(count->key, shape->hash_seed));
}

/* Makes room in each column for its entries, and leaves all of them empty. */
static void lay_out_columns(struct textbook *search, size_t list_count)
{
    size_t entries = 0;
    for (size_t i = 0; i < list_count; i++)
        entries += sketch_of(search, &search->with_lists.items[i])->list.count;
    search->column_ends.count = 0;
    array_extend(&search->column_ends, search->lists == LISTS_BOUNDED
                                           ? 2 * entries + (1 << 16)
                                           : search->sketches->shape->width);
    uint32_t *ends = search->column_ends.items;
    for (size_t i = 0; i < list_count; i++)
        ARRAY_EACH (count, &sketch_of(search, &search->with_lists.items[i])->list)
            ends[column_of(search, count)]++;
    uint32_t start = 0;
    ARRAY_EACH (end, &search->column_ends) {
        uint32_t size = *end;
        *end = start + (size > 0);
        start += size + (size > 0);
    }
    search->entries.count = 0;
    array_extend(&search->entries, (size_t)start + 1);
}

/* Each list in turn is multiplied by those before it, through an index of columns, and then joins
 * that. Each column starts with an empty entry. */
static void search_lists(struct textbook *search)
{
    const struct candidate *lists = search->with_lists.items;
    size_t count = search->with_lists.count;
    while (count > 1 && lists[count - 1].reach * lists->reach < search->floor)
        count--;
    if (count < 2)
        return;
    lay_out_columns(search, count);
    array_extend(&search->sums, count);
    uint64_t *sums = search->sums.items;
    struct column_entry *entries = search->entries.items;
    for (uint32_t y = 0; y < count; y++) {
        ARRAY_EACH (own, &sketch_of(search, &lists[y])->list) {
            uint32_t *end = &search->column_ends.items[column_of(search, own)];
            for (const struct column_entry *other = entries + *end - 1; other->requests; other--)
                sums[other->candidate] += (uint64_t)own->requests * other->requests;
            if (lists[y].reach * lists[y].reach >= search->floor)
                entries[(*end)++] = (struct column_entry){y, own->requests};
        }
        for (uint32_t x = 0; x < y && lists[x].reach * lists[x].reach >= search->floor; x++) {
            if (sums[x])
                consider(search, &lists[x], &lists[y], sums[x], search->lists == LISTS_ESTIMATED);
            sums[x] = 0;
        }
    }
    search->sums.count = 0;
}

void textbook_search(struct textbook *search)
{
    gather_candidates(search);
    search_cells(search);
    search_mixed(search);
    if (search->lists != LISTS_SKIPPED)
        search_lists(search);
}

void textbook_free(struct textbook *search)
{
    array_free(&search->with_cells);
    array_free(&search->with_lists);
    array_free(&search->column_ends);
    array_free(&search->entries);
    array_free(&search->sums);
}
