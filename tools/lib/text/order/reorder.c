#include "text/order/reorder.h"

#include "base/clock.h"

constexpr int64_t trusted_step = SECOND;

struct held_row {
    int64_t time;
    uint64_t arrival;
    uint32_t server, address;
    struct slice label;
};

struct holdback holdback_create(int64_t lateness)
{
    return (struct holdback){lateness, INT64_MIN, INT64_MIN, INT64_MIN};
}

static bool comes_before(const struct held_row *a, const struct held_row *b)
{
    return a->time < b->time || (a->time == b->time && a->arrival < b->arrival);
}

static void push(struct holdback *holdback, struct held_row row)
{
    MEMORY_RESERVE(holdback->heap, holdback->capacity, holdback->count + 1);
    size_t at = holdback->count++;
    for (; at && comes_before(&row, &holdback->heap[(at - 1) / 2]); at = (at - 1) / 2)
        holdback->heap[at] = holdback->heap[(at - 1) / 2];
    holdback->heap[at] = row;
}

static struct held_row pop(struct holdback *holdback)
{
    struct held_row *heap = holdback->heap;
    struct held_row first = heap[0];
    struct held_row moved = heap[--holdback->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < holdback->count; at = child) {
        child += child + 1 < holdback->count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
    return first;
}

void holdback_advance(struct holdback *holdback, int64_t front)
{
    holdback->front = front > holdback->front ? front : holdback->front;
}

static void see_time(struct holdback *holdback, int64_t time)
{
    int64_t previous = holdback->previous;
    holdback_advance(holdback, time < previous ? time : previous);
    bool present =
        time - trusted_step <= holdback->wall_time && time + 60 * SECOND > holdback->wall_time;
    if (present || time - trusted_step <= holdback->front)
        holdback_advance(holdback, time);
    holdback->previous = time;
}

bool holdback_passes(struct holdback *holdback, const struct batch *batch)
{
    if (holdback->lateness || holdback->count)
        return false;
    int64_t front = holdback->front;
    for (size_t row = 0; row < batch->count; row++) {
        if (batch->times[row] - trusted_step > front)
            return false;
        front = batch->times[row] > front ? batch->times[row] : front;
    }
    holdback->front = front;
    holdback->previous = batch->times[batch->count - 1];
    return true;
}

void holdback_offer(struct holdback *holdback, const struct batch *batch)
{
    holdback->incoming = batch;
    holdback->next_incoming = 0;
}

static bool take_incoming(struct holdback *holdback)
{
    const struct batch *batch = holdback->incoming;
    if (!batch || holdback->next_incoming == batch->count) {
        holdback->incoming = nullptr;
        return false;
    }
    uint32_t row = holdback->next_incoming++;
    struct slice label = batch_label(batch, row);
    label.data = label.size ? memory_copy(label.data, label.size) : nullptr;
    push(holdback,
         (struct held_row){batch->times[row], holdback->arrivals++,
                           batch->servers[row] & ~BATCH_LABELLED, batch->clients[row], label});
    see_time(holdback, batch->times[row]);
    return true;
}

bool holdback_release(struct holdback *holdback, struct batch *out)
{
    batch_clear(out);
    out->has_times = true;
    while (batch_has_room(out)) {
        if (holdback->count && holdback->heap[0].time + holdback->lateness <= holdback->front) {
            struct held_row row = pop(holdback);
            batch_add(out, row.time, row.server, row.address, row.label);
            memory_free((void *)row.label.data);
        } else if (!take_incoming(holdback)) {
            break;
        }
    }
    return out->count > 0;
}

void holdback_rename(struct holdback *holdback, const struct names *old, struct names *fresh)
{
    for (size_t i = 0; i < holdback->count; i++)
        holdback->heap[i].server = names_add(fresh, names_get(old, holdback->heap[i].server));
}

void holdback_free(struct holdback *holdback)
{
    for (size_t i = 0; i < holdback->count; i++)
        memory_free((void *)holdback->heap[i].label.data);
    memory_free(holdback->heap);
}
