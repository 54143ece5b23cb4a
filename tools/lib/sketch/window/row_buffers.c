#include "sketch/window/row_buffers.h"

#include "base/cpu.h"

constexpr int FIRST_LANE_SIZE = 8;
constexpr int FULL_LANE_SIZE = 2048;

/* A large pane loses its keys, so heavy clients are also chosen while it fills, in time to be
 * counted exactly. That happens at set numbers of rows, so batching has no effect on results. */
constexpr int FIRST_REVIEW = 8192;

/* `end` equals `next` in a lane that is not in use, so that its first row takes the slow path. */
struct lane {
    uint64_t *next, *end, *keys;
    uint32_t capacity;
    uint32_t number; /* that the window last gave the server */
};

static uint32_t number_in_window(struct row_buffers *buffers, uint32_t server)
{
    uint32_t *number = &buffers->lanes[server].number;
    return *number = window_server(buffers->window, names_get(&buffers->names, server), *number);
}

static bool empty_lane(struct row_buffers *buffers, uint32_t server)
{
    struct lane *lane = &buffers->lanes[server];
    uint32_t count = (uint32_t)(lane->next - lane->keys);
    lane->next = lane->keys;
    return window_add(buffers->window, number_in_window(buffers, server), buffers->pane, lane->keys,
                      count);
}

static bool make_room(struct row_buffers *buffers, uint32_t server)
{
    struct lane *lane = &buffers->lanes[server];
    size_t count = lane->keys ? (size_t)(lane->next - lane->keys) : 0;
    if (count == FULL_LANE_SIZE)
        return empty_lane(buffers, server);
    if (!count) {
        MEMORY_RESERVE(buffers->busy, buffers->busy_capacity, buffers->busy_count + 1);
        buffers->busy[buffers->busy_count++] = server;
    }
    if (count == lane->capacity) {
        lane->capacity = count ? 2 * lane->capacity : FIRST_LANE_SIZE;
        lane->keys = memory_resize(lane->keys, lane->capacity, sizeof *lane->keys);
    }
    lane->next = lane->keys + count;
    lane->end = lane->keys + lane->capacity;
    return true;
}

/* Where many lanes are busy, taking them in order keeps memory from being read at random. A
 * lone pane, as in an export, keeps its servers in the order in which they came. */
static void order_busy_lanes(struct row_buffers *buffers)
{
    if (buffers->busy_count <= buffers->names.count / 8 || buffers->rows <= buffers->pane_rows)
        return;
    for (uint32_t server = 0, found = 0; found < buffers->busy_count; server++) {
        buffers->busy[found] = server;
        found += buffers->lanes[server].next != buffers->lanes[server].keys;
    }
}

static bool flush(struct row_buffers *buffers)
{
    constexpr int AHEAD = 8;
    order_busy_lanes(buffers);
    for (size_t i = 0; i < buffers->busy_count; i++) {
        if (i + AHEAD < buffers->busy_count)
            window_prefetch(buffers->window, buffers->lanes[buffers->busy[i + AHEAD]].number);
        struct lane *lane = &buffers->lanes[buffers->busy[i]];
        if (!empty_lane(buffers, buffers->busy[i]))
            return false;
        lane->end = lane->next;
    }
    buffers->busy_count = 0;
    return true;
}

bool row_buffers_expire(struct row_buffers *buffers, int64_t pane)
{
    window_will_expire(buffers->window, pane);
    if (!flush(buffers))
        return false;
    window_expire(buffers->window, pane);
    buffers->rows = window_rows(buffers->window);
    return true;
}

static void forget_servers(struct row_buffers *buffers)
{
    for (uint32_t i = 0; i < buffers->names.count; i++)
        memory_free(buffers->lanes[i].keys);
    names_free(&buffers->names);
}

static void learn_servers(struct row_buffers *buffers, const struct batch *batch)
{
    if (batch->naming != buffers->naming)
        forget_servers(buffers);
    buffers->naming = batch->naming;
    MEMORY_RESERVE(buffers->lanes, buffers->lane_capacity, batch->server_names->count);
    for (uint32_t i = buffers->names.count; i < batch->server_names->count; i++) {
        names_add(&buffers->names, names_get(batch->server_names, i));
        buffers->lanes[i] = (struct lane){};
    }
}

ALWAYS_INLINE bool sort_rows(struct row_buffers *buffers, const struct batch *batch, uint32_t first,
                             uint32_t end, bool all_ipv4)
{
    struct lane *lanes = buffers->lanes;
    for (size_t row = first; row < end; row++) {
        uint32_t server = all_ipv4 ? batch->servers[row] : batch->servers[row] & ~BATCH_LABELLED;
        struct lane *lane = &lanes[server];
        if (UNLIKELY(lane->next == lane->end) && !make_room(buffers, server))
            return false;
        /* NOLINTNEXTLINE(*NullDereference): make_room has given the lane its keys */
        *lane->next++ = all_ipv4 ? batch->clients[row] : batch_key(batch, row);
    }
    return true;
}

bool row_buffers_add(struct row_buffers *buffers, const struct batch *batch, uint32_t first,
                     uint32_t end, int64_t pane)
{
    /* The third test makes a window with too many servers fail early, not at its end. */
    constexpr int MOST_BUSY = 1 << 15;
    if ((pane != buffers->pane || batch->naming != buffers->naming ||
         buffers->busy_count > MOST_BUSY) &&
        !flush(buffers))
        return false;
    if (pane != buffers->pane || !buffers->review_at) {
        buffers->pane_rows = 0;
        buffers->review_at = FIRST_REVIEW;
    }
    buffers->pane = pane;
    learn_servers(buffers, batch);
    if (batch->cells) {
        buffers->rows += batch->cell_total;
        return window_add_cells(buffers->window, number_in_window(buffers, batch->servers[0]), pane,
                                batch->cells, batch->cell_total);
    }
    while (first < end) {
        uint64_t until_review = buffers->review_at - buffers->pane_rows;
        uint32_t stop = end - first < until_review ? end : first + (uint32_t)until_review;
        heavy_observe(window_heavy(buffers->window), batch, first, stop, pane, buffers->rows);
        if (!(batch->labels.size ? sort_rows(buffers, batch, first, stop, false)
                                 : sort_rows(buffers, batch, first, stop, true)))
            return false;
        buffers->rows += stop - first;
        buffers->pane_rows += stop - first;
        first = stop;
        if (buffers->pane_rows == buffers->review_at) {
            window_review(buffers->window, false);
            buffers->review_at *= 2;
        }
    }
    return true;
}

void row_buffers_free(struct row_buffers *buffers)
{
    forget_servers(buffers);
    memory_free(buffers->lanes);
    memory_free(buffers->busy);
}
