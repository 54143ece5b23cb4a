/* The requests of a server that has few in the window, one by one and oldest first. Most servers in
 * real traffic are such, and for them an index of clients would cost more than it saves. A zeroed
 * queue is empty. */
#pragma once

#include "sketch/countmin/snapshot.h"

struct queue {
    uint64_t *keys;
    int64_t *panes; /* beside each key */
    uint32_t start, end, capacity;
};

static inline void queue_prefetch(const struct queue *queue)
{
    if (!queue->keys)
        return;
    __builtin_prefetch(queue->keys + queue->end);
    __builtin_prefetch(queue->panes + queue->end - 1);
    __builtin_prefetch(queue->panes + queue->start);
}

/* Its requests as a list without counts, and without a name. */
static inline struct server_sketch queue_sum(const struct queue *queue)
{
    uint32_t size = queue->end - queue->start;
    return (struct server_sketch){
        .total = size, .listed = size, .keys = queue->keys + queue->start};
}

/* Adds requests to any pane. */
void queue_add(struct queue *queue, int64_t pane, const uint64_t *keys, uint32_t count);

/* Takes out the panes up to and including `pane`. */
void queue_expire(struct queue *queue, int64_t pane);

/* Whether a tally of its clients would be much smaller. */
bool queue_is_repetitive(const struct queue *queue);

void queue_free(struct queue *queue);

/* The server with each client listed once. If that needs a new list, it is made in `keys` and
 * `counts`, which have room for the old one. */
struct server_sketch queue_count_clients(struct server_sketch server, uint64_t *keys,
                                         uint32_t *counts);
