#include "sketch/window/window.h"

#include "base/clock.h"
#include "sketch/window/server_window.h"

#include <inttypes.h>

struct window {
    struct server_window_rules rules;
    uint64_t most_servers;
    uint64_t rows, rows_since_election, version;
    int64_t oldest;
    int64_t leaving; /* panes up to this one are on their way out */

    struct names names;
    struct server_window *histories; /* by name; empty for servers that have left */
    size_t history_capacity;
    uint32_t *present; /* the names with requests in the window */
    size_t present_count, present_capacity;

    struct server_sketch *sums;
    size_t sum_capacity;
    struct snapshot snapshot;
};

struct window *window_create(const struct shape *shape, uint32_t heavy_slots, uint64_t most_servers)
{
    struct window *window = memory_zeroed(1, sizeof *window);
    window->rules =
        (struct server_window_rules){shape, CPU_CHOOSE(cells_kernel), heavy_create(heavy_slots)};
    window->most_servers = most_servers;
    window->oldest = NEVER;
    window->leaving = INT64_MIN;
    return window;
}

void window_destroy(struct window *window)
{
    window_expire(window, NEVER);
    heavy_destroy(window->rules.heavy);
    names_free(&window->names);
    memory_free(window->histories);
    memory_free(window->present);
    memory_free(window->sums);
    memory_free(window);
}

struct heavy *window_heavy(struct window *window)
{
    return window->rules.heavy;
}

uint32_t window_server(struct window *window, struct slice name, uint32_t guess)
{
    uint32_t known = window->names.count;
    if (guess < known && slice_equals(names_get(&window->names, guess), name))
        return guess;
    uint32_t number = names_add(&window->names, name);
    if (number == known) {
        MEMORY_RESERVE(window->histories, window->history_capacity, (size_t)known + 1);
        window->histories[number] = (struct server_window){};
    }
    return number;
}

void window_prefetch(const struct window *window, uint32_t server)
{
    if (server < window->names.count)
        queue_prefetch(&window->histories[server].queue);
}

static bool can_take(const struct window *window, uint32_t number, uint32_t count)
{
    const struct server_window *history = &window->histories[number];
    struct slice server = names_get(&window->names, number);
    if (count > UINT32_MAX - history->total)
        return error_set("server '%.*s' has more than %" PRIu32
                         " requests in one window: shorten --window",
                         SLICE_SHOWN(server), UINT32_MAX);
    return history->total || window->present_count < window->most_servers ||
           error_set("more than %" PRIu64 " servers in one window, such as '%.*s': raise "
                     "--max-servers, or check that servers and clients are not swapped",
                     window->most_servers, SLICE_SHOWN(server));
}

/* Accounts for requests that are about to be added. Null if they may not be. */
static struct server_window *admit(struct window *window, uint32_t number, int64_t pane,
                                   uint32_t count)
{
    struct server_window *history = &window->histories[number];
    if (!can_take(window, number, count))
        return nullptr;
    if (!history->total) {
        MEMORY_RESERVE(window->present, window->present_capacity, window->present_count + 1);
        window->present[window->present_count++] = number;
    }
    window->oldest = pane < window->oldest ? pane : window->oldest;
    window->rows += count;
    window->rows_since_election += count;
    window->version++;
    return history;
}

bool window_add(struct window *window, uint32_t server, int64_t pane, const uint64_t *keys,
                uint32_t count)
{
    struct server_window *history = admit(window, server, pane, count);
    if (history)
        server_window_add(history, &window->rules, pane, keys, count);
    if (history && history->oldest <= window->leaving && pane > window->leaving)
        server_window_expire(history, &window->rules, window->leaving);
    return history;
}

bool window_add_cells(struct window *window, uint32_t server, int64_t pane, const uint32_t *cells,
                      uint32_t count)
{
    if (!window->rules.shape)
        return error_set(
            "the export has only a sketch of server '%.*s', so it cannot be counted exactly",
            SLICE_SHOWN(names_get(&window->names, server)));
    struct server_window *history = admit(window, server, pane, count);
    if (history)
        server_window_add_cells(history, &window->rules, pane, cells, count);
    return history;
}

/* An endless stream may bring endless names. */
static void forget_absent_names(struct window *window)
{
    struct names names = {};
    struct server_window *histories = memory_zeroed(window->present_count, sizeof *histories);
    for (uint32_t i = 0; i < window->present_count; i++) {
        histories[i] = window->histories[window->present[i]];
        window->present[i] = names_add(&names, names_get(&window->names, window->present[i]));
    }
    names_free(&window->names);
    memory_free(window->histories);
    window->names = names;
    window->histories = histories;
    window->history_capacity = window->present_count;
}

void window_will_expire(struct window *window, int64_t pane)
{
    window->leaving = pane;
}

void window_expire(struct window *window, int64_t pane)
{
    window->leaving = INT64_MIN;
    if (pane < window->oldest)
        return;
    heavy_expire(window->rules.heavy, pane);
    window->oldest = NEVER;
    window->rows = 0;
    size_t kept = 0;
    for (size_t i = 0; i < window->present_count; i++) {
        struct server_window *history = &window->histories[window->present[i]];
        if (history->oldest <= pane)
            server_window_expire(history, &window->rules, pane);
        if (history->total) {
            window->present[kept++] = window->present[i];
            window->oldest = history->oldest < window->oldest ? history->oldest : window->oldest;
            window->rows += history->total;
        }
    }
    window->present_count = kept;
    window->version++;
    if (window->names.count > 2 * kept + 4096)
        forget_absent_names(window);
}

uint64_t window_rows(const struct window *window)
{
    return window->rows;
}

void window_review(struct window *window, bool now)
{
    /* A recount reads the whole window, so it waits until enough of the window is new. */
    constexpr int CHEAP_ROWS = 1 << 15;
    constexpr int URGENT_SHARE = 256;
    bool urgent = heavy_top_nominee(window->rules.heavy) > window->rows / URGENT_SHARE;
    if (!now && window->rows > CHEAP_ROWS &&
        window->rows_since_election < window->rows / (urgent ? 64 : 2))
        return;
    window->rows_since_election = 0;
    struct heavy_changes changes = heavy_elect(window->rules.heavy);
    if (!changes.admitted_count && !changes.vacated_count)
        return;
    for (size_t i = 0; i < window->present_count; i++)
        server_window_recount(&window->histories[window->present[i]], &window->rules, &changes);
    window->version++;
}

uint64_t window_version(const struct window *window)
{
    return window->version;
}

const struct snapshot *window_snapshot(struct window *window)
{
    MEMORY_RESERVE(window->sums, window->sum_capacity, window->present_count);
    for (size_t i = 0; i < window->present_count; i++) {
        window->sums[i] = server_window_sum(&window->histories[window->present[i]], &window->rules);
        window->sums[i].name = names_get(&window->names, window->present[i]);
    }
    window->snapshot = (struct snapshot){
        .shape = window->rules.shape,
        .server_count = (uint32_t)window->present_count,
        .servers = window->sums,
    };
    window->snapshot.heavy = heavy_clients(window->rules.heavy, &window->snapshot.heavy_count);
    return &window->snapshot;
}
