/* The sliding window against a naive recount, through every change of form. */
#include "sketch/window/window.h"
#include "../check.h"
#include "base/containers/count_map.h"
#include "base/random.h"
#include "sketch/countmin/cells.h"

constexpr int PANES = 300;
constexpr int LENGTH = 8;
constexpr int CLIENTS = 400;
constexpr int MOST_ROWS = 3000;

static uint32_t counts[PANES][CLIENTS];

static void check_sum(const struct shape *shape, const struct server_sketch *server, int newest)
{
    uint32_t *expected = memory_zeroed(shape_cell_count(shape), sizeof *expected);
    uint32_t *found = memory_zeroed(shape_cell_count(shape), sizeof *found);
    uint32_t total = 0;
    for (int pane = newest; pane >= 0 && pane > newest - LENGTH; pane--) {
        for (uint64_t key = 0; key < CLIENTS; key++) {
            total += counts[pane][key];
            for (unsigned row = 0; row < shape->depth; row++)
                expected[shape_cell(shape, row, hash_word(key, shape->hash_seed))] +=
                    counts[pane][key];
        }
    }
    for (uint32_t i = 0; i < server->listed; i++)
        for (unsigned row = 0; row < shape->depth; row++)
            found[shape_cell(shape, row, hash_word(server->keys[i], shape->hash_seed))] +=
                server->counts ? server->counts[i] : 1;
    CHECK(server->total == total);
    for (size_t i = 0; server->cells && i < shape_heavy_start(shape); i++)
        found[i] = cells_get(server->cells, server->cell_size, i);
    CHECK(memcmp(found, expected, shape_heavy_start(shape) * sizeof *found) == 0);
    memory_free(expected);
    memory_free(found);
}

/* Stretches of `quiet` panes with a few rows each come between busy ones. */
static void test_sums(double epsilon, int quiet)
{
    memset(counts, 0, sizeof counts);
    struct shape shape = shape_for(epsilon, 0.01, 1, 0);
    struct window *window = window_create(&shape, 0, 1);
    struct random random = random_from_seed(1);
    int dense = 0;
    int queued = 0;
    for (int newest = 0; newest < PANES; newest++) {
        for (int piece = 0; piece < 2; piece++) {
            int pane =
                newest - (piece && newest >= LENGTH ? (int)random_below(&random, LENGTH) : 0);
            uint64_t keys[MOST_ROWS];
            uint32_t count =
                1 + (uint32_t)random_below(
                        &random, newest / quiet % 2 == 0 ? 2 : (uint64_t)MOST_ROWS >> newest % 7);
            for (uint32_t i = 0; i < count; i++)
                counts[pane][keys[i] = random_below(&random, CLIENTS)]++;
            CHECK(window_add(window, window_server(window, slice_of("a"), 0), pane, keys, count));
        }
        window_expire(window, newest - LENGTH);
        const struct server_sketch *server = window_snapshot(window)->servers;
        check_sum(&shape, server, newest);
        dense += server->cells != nullptr;
        queued += !server->cells && !server->counts;
    }
    CHECK(dense > 50 && dense < PANES - 20 && queued > 5);
    uint64_t key = 0;
    CHECK(!window_add(window, window_server(window, slice_of("a"), 0), PANES, &key, UINT32_MAX));
    CHECK(strstr(error_message(), "4294967295 requests"));
    window_destroy(window);
}

/* One client's count passes the limit of each size of cell, in pieces of any length. */
static void test_cells_widen(void)
{
    static uint64_t keys[MOST_ROWS];
    struct shape shape = shape_for(0.001, 0.01, 1, 0);
    for (uint32_t piece = 100; piece <= MOST_ROWS; piece = 5 * piece + 27) {
        struct window *window = window_create(&shape, 0, 1);
        unsigned sizes_seen = 0;
        for (uint32_t i = 0; i < CLIENTS; i++)
            CHECK(window_add(window, window_server(window, slice_of("a"), 0), 0, &(uint64_t){i + 1},
                             1));
        for (uint32_t added = 0; added < 70000; added += piece) {
            const struct server_sketch *server = window_snapshot(window)->servers;
            uint32_t least = UINT32_MAX;
            for (unsigned row = 0; row < shape.depth; row++) {
                size_t cell = shape_cell(&shape, row, hash_word(0, shape.hash_seed));
                uint32_t count = cells_get(server->cells, server->cell_size, cell);
                CHECK(count < cell_limit(server->cell_size));
                least = count < least ? count : least;
            }
            CHECK(least == added);
            sizes_seen |= server->cell_size;
            CHECK(window_add(window, window_server(window, slice_of("a"), 0), added + 1, keys,
                             piece));
        }
        CHECK(sizes_seen == (1 | 2 | 4));
        window_destroy(window);
    }
}

static void test_tally(void)
{
    static uint32_t expected[5000];
    struct count_map count_map = {};
    struct random random = random_from_seed(2);
    for (int step = 0; step < 400000; step++) {
        uint64_t key = random_below(&random, countof(expected));
        if (step / 50000 % 2 == 0 && step % 3 == 0) {
            count_map_add(&count_map, key << 40, 1);
            expected[key]++;
        } else if (expected[key] && step / 50000 % 2) {
            CHECK(count_map_subtract(&count_map, key << 40, 1) == --expected[key]);
        }
        CHECK(count_map_count(&count_map, key << 40) == expected[key]);
    }
    CHECK(count_map.size < 500);
    count_map_free(&count_map);
}

static int by_value(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

/* Rows derived as h1 + i * h2 let hundreds of these pairs collide everywhere. */
static void test_rows_are_independent(void)
{
    static uint64_t columns[1 << 16];
    struct shape shape = shape_for(0.001, 0.01, 1, 0);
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
    test_sums(0.01, 20);
    test_sums(0.001, 100);
    test_cells_widen();
    test_tally();
    test_rows_are_independent();
}
