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

static uint32_t number_in_window(struct intake *intake, uint32_t server)
{
    uint32_t *number = &intake->lanes[server].number;
    return *number = window_server(intake->window, names_get(&intake->names, server), *number);
}

static bool empty_lane(struct intake *intake, uint32_t server)
{
    struct lane *lane = &intake->lanes[server];
    uint32_t count = (uint32_t)(lane->next - lane->keys);
    lane->next = lane->keys;
    return window_add(intake->window, number_in_window(intake, server), intake->pane, lane->keys,
                      count);
}

static bool make_room(struct intake *intake, uint32_t server)
{
    struct lane *lane = &intake->lanes[server];
    size_t count = lane->keys ? (size_t)(lane->next - lane->keys) : 0;
    if (count == FULL_LANE_SIZE)
        return empty_lane(intake, server);
    if (!count) {
        MEMORY_RESERVE(intake->busy, intake->busy_capacity, intake->busy_count + 1);
        intake->busy[intake->busy_count++] = server;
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
static void order_busy_lanes(struct intake *intake)
{
    if (intake->busy_count <= intake->names.count / 8 || intake->rows <= intake->pane_rows)
        return;
    for (uint32_t server = 0, found = 0; found < intake->busy_count; server++) {
        intake->busy[found] = server;
        found += intake->lanes[server].next != intake->lanes[server].keys;
    }
}

static bool flush(struct intake *intake)
{
    constexpr int AHEAD = 8;
    order_busy_lanes(intake);
    for (size_t i = 0; i < intake->busy_count; i++) {
        if (i + AHEAD < intake->busy_count)
            window_prefetch(intake->window, intake->lanes[intake->busy[i + AHEAD]].number);
        struct lane *lane = &intake->lanes[intake->busy[i]];
        if (!empty_lane(intake, intake->busy[i]))
            return false;
        lane->end = lane->next;
    }
    intake->busy_count = 0;
    return true;
}

bool intake_expire(struct intake *intake, int64_t pane)
{
    window_will_expire(intake->window, pane);
    if (!flush(intake))
        return false;
    window_expire(intake->window, pane);
    intake->rows = window_rows(intake->window);
    return true;
}

static void forget_servers(struct intake *intake)
{
    for (uint32_t i = 0; i < intake->names.count; i++)
        memory_free(intake->lanes[i].keys);
    names_free(&intake->names);
}

static void learn_servers(struct intake *intake, const struct batch *batch)
{
    if (batch->naming != intake->naming)
        forget_servers(intake);
    intake->naming = batch->naming;
    MEMORY_RESERVE(intake->lanes, intake->lane_capacity, batch->server_names->count);
    for (uint32_t i = intake->names.count; i < batch->server_names->count; i++) {
        names_add(&intake->names, names_get(batch->server_names, i));
        intake->lanes[i] = (struct lane){};
    }
}

ALWAYS_INLINE bool sort_rows(struct intake *intake, const struct batch *batch, uint32_t first,
                             uint32_t end, bool all_ipv4)
{
    struct lane *lanes = intake->lanes;
    for (size_t row = first; row < end; row++) {
        uint32_t server = all_ipv4 ? batch->servers[row] : batch->servers[row] & ~BATCH_LABELLED;
        struct lane *lane = &lanes[server];
        if (UNLIKELY(lane->next == lane->end) && !make_room(intake, server))
            return false;
        /* NOLINTNEXTLINE(*NullDereference): make_room has given the lane its keys */
        *lane->next++ = all_ipv4 ? batch->clients[row] : batch_key(batch, row);
    }
    return true;
}

bool intake_add(struct intake *intake, const struct batch *batch, uint32_t first, uint32_t end,
                int64_t pane)
{
    /* The third test makes a window with too many servers fail early, not at its end. */
    constexpr int MOST_BUSY = 1 << 15;
    if ((pane != intake->pane || batch->naming != intake->naming ||
         intake->busy_count > MOST_BUSY) &&
        !flush(intake))
        return false;
    if (pane != intake->pane || !intake->review_at) {
        intake->pane_rows = 0;
        intake->review_at = FIRST_REVIEW;
    }
    intake->pane = pane;
    learn_servers(intake, batch);
    if (batch->cells) {
        intake->rows += batch->cell_total;
        return window_add_cells(intake->window, number_in_window(intake, batch->servers[0]), pane,
                                batch->cells, batch->cell_total);
    }
    while (first < end) {
        uint64_t until_review = intake->review_at - intake->pane_rows;
        uint32_t stop = end - first < until_review ? end : first + (uint32_t)until_review;
        heavy_observe(window_heavy(intake->window), batch, first, stop, pane, intake->rows);
        if (!(batch->labels.size ? sort_rows(intake, batch, first, stop, false)
                                 : sort_rows(intake, batch, first, stop, true)))
            return false;
        intake->rows += stop - first;
        intake->pane_rows += stop - first;
        first = stop;
        if (intake->pane_rows == intake->review_at) {
            window_review(intake->window, false);
            intake->review_at *= 2;
        }
    }
    return true;
}

void intake_free(struct intake *intake)
{
    forget_servers(intake);
    memory_free(intake->lanes);
    memory_free(intake->busy);
}
