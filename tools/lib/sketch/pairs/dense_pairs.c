#include "sketch/pairs/dense_pairs.h"

/* This many servers stay in the L2 cache while the others stream past. */
constexpr int BLOCK = 4 * TILE;

struct tile {
    struct threshold *judge;
    const struct shape *shape;
    struct member *x[TILE], *y[TILE]; /* the last server repeats to fill a tile at the edge */
    unsigned pairs;                   /* a bit for each real pair */
    unsigned rows_done;
    uint64_t at_most[TILE_PAIRS];
    uint64_t known[TILE_PAIRS]; /* what the heavy clients contribute */
    uint64_t products[SHAPE_MOST_DEPTH][TILE_PAIRS];
};

#define EACH_PAIR(pair, mask)                                                                      \
    for (unsigned left = (mask), pair; left && ((pair) = (unsigned)__builtin_ctz(left), true);     \
         left &= left - 1)

enum part { WHOLE, REST };

static void multiply(const struct tile *tile, enum part part, size_t x_start, size_t y_start,
                     size_t length, uint64_t products[TILE_PAIRS])
{
    const struct roster *roster = tile->judge->roster;
    unsigned cell_size = tile->x[0]->sketch->cell_size;
    const void *x[TILE];
    const void *y[TILE];
    for (int i = 0; i < TILE; i++) {
        x[i] = cells_from(part == REST ? tile->x[i]->rest.cells : tile->x[i]->sketch->cells,
                          cell_size, x_start);
        y[i] = cells_from(part == REST ? tile->y[i]->rest.cells : tile->y[i]->sketch->cells,
                          cell_size, y_start);
    }
    roster->kernel->tile(x, y, length, cell_size, products);
}

static void multiply_rows(const struct tile *tile, enum part part, unsigned x_row, unsigned y_row,
                          uint64_t products[TILE_PAIRS])
{
    const struct shape *shape = tile->shape;
    multiply(tile, part, shape_row_start(shape, x_row), shape_row_start(shape, y_row),
             shape->stride, products);
}

static void multiply_next_row(struct tile *tile)
{
    unsigned row = tile->rows_done++;
    multiply_rows(tile, WHOLE, row, row, tile->products[row]);
    for (int pair = 0; pair < TILE_PAIRS; pair++)
        if (tile->products[row][pair] < tile->at_most[pair])
            tile->at_most[pair] = tile->products[row][pair];
}

/* Returns those of the `alive` pairs that could still matter once `rows` rows are done. */
static unsigned screen(struct tile *tile, unsigned alive, unsigned rows)
{
    while (alive && tile->rows_done < rows) {
        multiply_next_row(tile);
        EACH_PAIR (pair, alive)
            if (!threshold_could_matter(tile->judge, tile->x[pair / TILE], tile->y[pair % TILE],
                                        tile->at_most[pair]))
                alive &= ~(1U << pair);
    }
    return alive;
}

static void multiply_heavy(struct tile *tile)
{
    size_t start = shape_heavy_start(tile->shape);
    multiply(tile, WHOLE, start, start, tile->shape->heavy_slots, tile->known);
}

/* Counts the pairs that their heavy clients alone carry over tau, and returns the others. */
static unsigned settle_by_heavy(struct tile *tile, unsigned alive)
{
    const struct pair_query *query = &tile->judge->query;
    if (query->list || query->cosine > 0)
        return alive;
    EACH_PAIR (pair, alive) {
        uint64_t known = tile->known[pair];
        if ((double)known < tile->judge->floor)
            continue;
        threshold_pair(tile->judge,
                       &(struct measured_pair){tile->x[pair / TILE], tile->y[pair % TILE], known,
                                               tile->at_most[pair]});
        alive &= ~(1U << pair);
    }
    return alive;
}

/* Replaces the products with those of the rest. */
static void set_heavy_aside(struct tile *tile)
{
    bool any_heavy = false;
    for (int i = 0; i < 2 * TILE; i++) {
        struct member *member = i < TILE ? tile->x[i] : tile->y[i - TILE];
        member_study(member, tile->judge->roster);
        any_heavy |= member->rest.cells != member->sketch->cells;
    }
    for (unsigned row = any_heavy ? 0 : tile->rows_done; row < tile->shape->depth; row++)
        multiply_rows(tile, REST, row, row, tile->products[row]);
}

static void column_of(uint64_t (*rows)[TILE_PAIRS], unsigned depth, unsigned pair, uint64_t *column)
{
    for (unsigned row = 0; row < depth; row++)
        column[row] = rows[row][pair];
}

/* Estimates the `wanted` pairs. Those `alive` go to the judge; each stands for `weight` pairs. */
static void estimate_tile(struct tile *tile, unsigned wanted, unsigned alive, uint64_t weight)
{
    const struct shape *shape = tile->shape;

    uint64_t nulls[SHAPE_MOST_DEPTH][TILE_PAIRS];
    bool have_nulls = false;
    set_heavy_aside(tile);
    EACH_PAIR (pair, wanted) {
        struct member *x = tile->x[pair / TILE];
        struct member *y = tile->y[pair % TILE];
        uint64_t products[SHAPE_MOST_DEPTH];
        column_of(tile->products, shape->depth, pair, products);
        struct estimate rest;
        if (estimate_noise_is_smooth(shape, moments_of_rest(x), moments_of_rest(y))) {
            rest = estimate_by_mean(shape, products, moments_of_rest(x), moments_of_rest(y));
        } else {
            for (unsigned row = 0; !have_nulls && row < shape->depth; row++)
                multiply_rows(tile, REST, row, (row + 1) % shape->depth, nulls[row]);
            have_nulls = true;
            uint64_t own_nulls[SHAPE_MOST_DEPTH];
            column_of(nulls, shape->depth, pair, own_nulls);
            rest = estimate_by_null(shape, products, own_nulls);
        }
        struct measured_pair measured =
            threshold_measure(tile->judge, x, y, tile->at_most[pair], tile->known[pair], rest);
        threshold_survey(tile->judge, &measured, weight);
        if (alive >> pair & 1)
            threshold_pair(tile->judge, &measured);
    }
}

static void place_tile(struct tile *tile, uint32_t first_x, uint32_t first_y)
{
    struct roster *roster = tile->judge->roster;
    uint32_t last = roster->dense_count - 1;
    tile->pairs = 0;
    tile->rows_done = 0;
    for (uint32_t i = 0; i < TILE; i++) {
        tile->x[i] = &roster->members[first_x + i < last ? first_x + i : last];
        tile->y[i] = &roster->members[first_y + i < last ? first_y + i : last];
        for (uint32_t j = 0; j < TILE; j++) {
            tile->at_most[i * TILE + j] = UINT64_MAX;
            if (first_x + i < first_y + j && first_y + j <= last)
                tile->pairs |= 1U << (i * TILE + j);
        }
    }
}

/* `weight` is 0 unless the tile is in the sample for the quantiles. */
static void visit_tile(struct tile *tile, uint32_t first_x, uint32_t first_y, uint64_t weight)
{
    struct threshold *judge = tile->judge;
    const struct member *members = judge->roster->members;
    bool in_reach = members[first_x].reach * members[first_y].reach >= judge->floor;
    if (!in_reach && !weight)
        return;
    place_tile(tile, first_x, first_y);
    unsigned alive = in_reach ? screen(tile, tile->pairs, 1) : 0;
    if (!alive && !weight)
        return;
    multiply_heavy(tile);
    alive = screen(tile, settle_by_heavy(tile, alive), tile->shape->depth);
    if (!alive && !weight)
        return;
    /* A textbook estimate needs all its rows, even if it is only for the quantiles. */
    while (judge->query.textbook && tile->rows_done < tile->shape->depth)
        multiply_next_row(tile);
    estimate_tile(tile, judge->quantiles ? tile->pairs : alive, alive, alive ? 1 : weight);
}

void dense_pairs_search(struct threshold *judge)
{
    uint32_t count = judge->roster->dense_count;
    if (count < 2)
        return;
    struct tile tile = {.judge = judge, .shape = judge->roster->snapshot->shape};
    uint64_t stride = survey_stride((uint64_t)count * (count - 1) / 2);
    uint64_t visited = stride / 2;
    for (uint32_t block = 0; block < count; block += BLOCK) {
        for (uint32_t y = block; y < count; y += TILE) {
            for (uint32_t x = block; x < block + BLOCK && x <= y; x += TILE) {
                bool sampled = judge->quantiles && visited++ % stride == 0;
                visit_tile(&tile, x, y, sampled ? stride : 0);
            }
        }
    }
}
