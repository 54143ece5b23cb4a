#include "sketch/window/queue.h"

#include "base/containers/count_map.h"
#include "base/memory.h"

/* Moves the requests to the front, of a larger block unless that leaves a third of this one free.
 */
static void make_room(struct queue *queue, uint32_t more)
{
    constexpr int SPARE = 8;
    struct queue old = *queue;
    uint32_t size = old.end - old.start;
    if (3 * (size + more) > 2 * old.capacity) {
        queue->capacity = 2 * (size + more) + SPARE;
        queue->keys = memory_resize(nullptr, queue->capacity, sizeof *old.keys + sizeof *old.panes);
        queue->panes = (int64_t *)(queue->keys + queue->capacity);
    }
    if (size) {
        memmove(queue->keys, old.keys + old.start, size * sizeof *old.keys);
        memmove(queue->panes, old.panes + old.start, size * sizeof *old.panes);
    }
    if (old.keys != queue->keys)
        memory_free(old.keys);
    queue->start = 0;
    queue->end = size;
}

void queue_add(struct queue *queue, int64_t pane, const uint64_t *keys, uint32_t count)
{
    if (queue->end + count > queue->capacity)
        make_room(queue, count);
    size_t at = queue->end;
    for (; at > queue->start && queue->panes[at - 1] > pane; at--) {
        queue->keys[at - 1 + count] = queue->keys[at - 1];
        queue->panes[at - 1 + count] = queue->panes[at - 1];
    }
    for (size_t i = 0; i < count; i++) {
        queue->keys[at + i] = keys[i];
        queue->panes[at + i] = pane;
    }
    queue->end += count;
}

void queue_expire(struct queue *queue, int64_t pane)
{
    while (queue->start < queue->end && queue->panes[queue->start] <= pane)
        queue->start++;
}

bool queue_is_repetitive(const struct queue *queue)
{
    constexpr int WORTH_COUNTING = 24;
    constexpr int REQUESTS_A_CLIENT = 3;
    uint64_t keys[SNAPSHOT_MOST_UNCOUNTED];
    uint32_t counts[SNAPSHOT_MOST_UNCOUNTED];
    struct server_sketch all = queue_sum(queue);
    return all.total >= WORTH_COUNTING &&
           REQUESTS_A_CLIENT * queue_count_clients(all, keys, counts).listed <= all.total;
}

void queue_free(struct queue *queue)
{
    memory_free(queue->keys);
    *queue = (struct queue){};
}

struct server_sketch queue_count_clients(struct server_sketch server, uint64_t *keys,
                                         uint32_t *counts)
{
    if (server.counts || !server.listed)
        return server;
    uint32_t slots[2 * SNAPSHOT_MOST_UNCOUNTED * COUNT_MAP_SLOTS_PER_ENTRY];
    struct count_map count_map = count_map_in(keys, counts, slots, server.listed);
    for (uint32_t i = 0; i < server.listed; i++)
        count_map_add(&count_map, server.keys[i], 1);
    server.listed = count_map.size;
    server.keys = keys;
    server.counts = counts;
    return server;
}
