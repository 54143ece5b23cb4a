/* A reader's copy of the sliding window against a naive recount, through every change of form. */
#include "../stages.h"
#include "base/random.h"

constexpr int PANES = 300;
constexpr int LENGTH = 8;
constexpr int CLIENTS = 4000;
constexpr int MOST_ROWS = 3000;

static uint32_t counts[PANES][CLIENTS];

static uint32_t requests_of(uint64_t key, int newest)
{
    uint32_t requests = 0;
    for (int pane = newest; pane >= 0 && pane > newest - LENGTH; pane--)
        requests += counts[pane][key];
    return requests;
}

static void check_sum(const struct shape *shape, struct replica *replica, int newest)
{
    uint32_t *expected = memory_zeroed(shape_cell_count(shape), sizeof *expected);
    uint32_t total = 0;
    for (uint64_t key = 0; key < CLIENTS; key++) {
        uint32_t requests = requests_of(key, newest);
        struct visit held = held_counts_get(&replica->held, key, 0);
        CHECK(replica->level ? held.certain + held.by_chance <= requests
                             : held.certain + held.by_chance == requests);
        total += requests;
        for (unsigned row = 0; row < shape->depth; row++)
            expected[shape_cell(shape, row, hash_word(key, shape->hash_seed))] += requests;
    }
    CHECK(replica_sketch(replica, 0)->total == total);
    struct sketch copy = sketch_copy(replica_sketch(replica, 0), shape);
    if (!copy.cells.data)
        sketch_make_cells(&copy, shape);
    for (size_t i = 0; i < shape_cell_count(shape); i++)
        CHECK(cells_get(copy.cells.data, copy.cells.size, i) == expected[i]);
    sketch_free(&copy);
    memory_free(expected);
}

/* Stretches of `quiet` panes with a few rows each come between busy ones. Some rows are late. */
static void test_sums(double epsilon, int quiet, uint64_t hold)
{
    memset(counts, 0, sizeof counts);
    struct shape shape = shape_for(epsilon, 0.01, 1);
    struct window window = {{{.window = LENGTH, .slide = 1}, 1, hold}, {&shape}};
    struct pair_finder *finder = pairs_create(&(struct pair_query){1, .textbook = true}, &shape);
    struct batch *batch = stages_batch(1);
    struct random random = random_from_seed(1);
    int with_cells = 0;
    int sampled = 0;
    for (int newest = 0; newest < PANES; newest++) {
        for (int piece = 0; piece < 2; piece++) {
            int late = piece && newest >= LENGTH ? (int)random_below(&random, LENGTH) : 0;
            uint64_t most = newest / quiet % 2 == 0 ? 2 : (uint64_t)MOST_ROWS >> newest % 7;
            for (uint64_t left = 1 + random_below(&random, most); left > 0; left--) {
                uint32_t client = (uint32_t)random_below(&random, CLIENTS);
                counts[newest - late][client]++;
                batch_add(batch, 0, 0, client, slice_of(""));
            }
            CHECK(stages_add(&window, batch, newest - late, newest));
        }
        stages_close_at(&window, newest, &finder, 1);
        check_sum(&shape, pairs_replica(finder), newest);
        with_cells += replica_sketch(pairs_replica(finder), 0)->cells.data != nullptr;
        sampled += pairs_replica(finder)->level > 0;
    }
    CHECK(with_cells > 50 && with_cells < PANES);
    CHECK(hold >= CLIENTS ? !sampled : sampled > 50 && (!hold || sampled < PANES - 50));
    pairs_destroy(finder);
    window_free(&window);
}

static void test_too_many_requests(void)
{
    struct window window = {{{.window = 1, .slide = 1}, 1, HOLD_ALL}};
    struct batch *batch = stages_batch(1);
    batch->summary = &(struct summary){0, (uint32_t[]){UINT32_MAX, 1}, (bool[2]){}};
    batch_add(batch, 0, 0, 1, slice_of(""));
    batch_add(batch, 0, 0, 2, slice_of(""));
    CHECK(stages_add(&window, batch, 0, 0));
    batch->summary = nullptr;
    CHECK(!window_close(&window, &(struct slide_clock){window.settings.pacing}));
    CHECK(strstr(error_message(), "4294967295 requests"));
    window_free(&window);
}

/* One client's count passes the limit of each size of cell, in pieces of any length. */
static void test_cells_widen(void)
{
    struct shape shape = shape_for(0.001, 0.01, 1);
    for (uint32_t piece = 100; piece <= MOST_ROWS; piece = 5 * piece + 27) {
        struct cells cells = {};
        unsigned sizes_seen = 0;
        for (uint32_t added = piece; added < 70000; added += piece) {
            cells_count(&cells, &shape, (struct count_span){&(struct count){0, 0, piece}, 1});
            for (unsigned row = 0; row < shape.depth; row++) {
                size_t cell = shape_cell(&shape, row, hash_word(0, shape.hash_seed));
                CHECK(cells_get(cells.data, cells.size, cell) == added);
            }
            CHECK(added < cell_limit(cells.size));
            sizes_seen |= cells.size;
        }
        CHECK(sizes_seen == (piece < cell_limit(1) ? 1 | 2 | 4 : 2 | 4));
        cells_free(&cells);
    }
}

static int by_value(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

/* Rows derived as h1 + i * h2 let hundreds of these pairs collide everywhere. */
static void test_rows_are_independent(void)
{
    static uint64_t columns[1 << 16];
    struct shape shape = shape_for(0.001, 0.01, 1);
    CHECK(shape.width == 2719 && shape.depth == 5);
    for (uint64_t key = 0; key < countof(columns); key++)
        for (unsigned row = 0; row < shape.depth; row++)
            columns[key] =
                columns[key] << 12 | shape_column(&shape, row, hash_word(key, shape.hash_seed));
    qsort(columns, countof(columns), sizeof *columns, by_value);
    for (size_t i = 1; i < countof(columns); i++)
        CHECK(columns[i] != columns[i - 1]);
}

int main(void)
{
    test_sums(0.01, 20, HOLD_USUAL);
    test_sums(0.001, 100, HOLD_USUAL);
    test_sums(0.01, 40, 500);
    test_sums(0.001, 100, 0);
    test_too_many_requests();
    test_cells_widen();
    test_rows_are_independent();
}
