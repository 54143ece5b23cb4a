#include "text/order/reorder.h"

#include "base/clock.h"

constexpr int64_t trusted_step = SECOND;

struct held_row {
    int64_t time;
    uint64_t arrival;
    uint32_t server, address;
    struct slice label;
};

struct reorder reorder_create(int64_t lateness)
{
    return (struct reorder){lateness, INT64_MIN, INT64_MIN, INT64_MIN};
}

static bool comes_before(const struct held_row *a, const struct held_row *b)
{
    return a->time < b->time || (a->time == b->time && a->arrival < b->arrival);
}

static void push(struct reorder *reorder, struct held_row row)
{
    MEMORY_RESERVE(reorder->heap, reorder->capacity, reorder->count + 1);
    size_t at = reorder->count++;
    for (; at && comes_before(&row, &reorder->heap[(at - 1) / 2]); at = (at - 1) / 2)
        reorder->heap[at] = reorder->heap[(at - 1) / 2];
    reorder->heap[at] = row;
}

static struct held_row pop(struct reorder *reorder)
{
    struct held_row *heap = reorder->heap;
    struct held_row first = heap[0];
    struct held_row moved = heap[--reorder->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < reorder->count; at = child) {
        child += child + 1 < reorder->count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
    return first;
}

void reorder_advance(struct reorder *reorder, int64_t front)
{
    reorder->front = front > reorder->front ? front : reorder->front;
}

static void see_time(struct reorder *reorder, int64_t time)
{
    int64_t previous = reorder->previous;
    reorder_advance(reorder, time < previous ? time : previous);
    bool present =
        time - trusted_step <= reorder->wall_time && time + 60 * SECOND > reorder->wall_time;
    if (present || time - trusted_step <= reorder->front)
        reorder_advance(reorder, time);
    reorder->previous = time;
}

bool reorder_passes(struct reorder *reorder, const struct batch *batch)
{
    if (reorder->lateness || reorder->count)
        return false;
    int64_t front = reorder->front;
    for (size_t row = 0; row < batch->count; row++) {
        if (batch->times[row] - trusted_step > front)
            return false;
        front = batch->times[row] > front ? batch->times[row] : front;
    }
    reorder->front = front;
    reorder->previous = batch->times[batch->count - 1];
    return true;
}

void reorder_offer(struct reorder *reorder, const struct batch *batch)
{
    reorder->incoming = batch;
    reorder->next_incoming = 0;
}

static bool take_incoming(struct reorder *reorder)
{
    const struct batch *batch = reorder->incoming;
    if (!batch || reorder->next_incoming == batch->count) {
        reorder->incoming = nullptr;
        return false;
    }
    uint32_t row = reorder->next_incoming++;
    struct slice label = batch_label(batch, row);
    label.data = label.size ? memory_copy(label.data, label.size) : nullptr;
    push(reorder,
         (struct held_row){batch->times[row], reorder->arrivals++,
                           batch->servers[row] & ~BATCH_LABELLED, batch->clients[row], label});
    see_time(reorder, batch->times[row]);
    return true;
}

bool reorder_release(struct reorder *reorder, struct batch *out)
{
    batch_clear(out);
    out->has_times = true;
    while (batch_has_room(out)) {
        if (reorder->count && reorder->heap[0].time + reorder->lateness <= reorder->front) {
            struct held_row row = pop(reorder);
            batch_add(out, row.time, row.server, row.address, row.label);
            memory_free((void *)row.label.data);
        } else if (!take_incoming(reorder)) {
            break;
        }
    }
    return out->count > 0;
}

void reorder_rename(struct reorder *reorder, const struct names *old, struct names *fresh)
{
    for (size_t i = 0; i < reorder->count; i++)
        reorder->heap[i].server = names_add(fresh, names_get(old, reorder->heap[i].server));
}

void reorder_free(struct reorder *reorder)
{
    for (size_t i = 0; i < reorder->count; i++)
        memory_free((void *)reorder->heap[i].label.data);
    memory_free(reorder->heap);
}
