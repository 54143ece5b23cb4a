#include "text/order/reorder.h"

#include "base/clock.h"
#include "base/containers/heap.h"

struct held_row {
    struct heap_key key;
    uint32_t server, address;
    struct slice label;
};

struct reorder reorder_create(int64_t lateness)
{
    return (struct reorder){lateness, FRONT_START};
}

bool reorder_passes(struct reorder *reorder, const struct batch *batch)
{
    if (reorder->lateness || reorder->heap.count)
        return false;
    int64_t front = reorder->front.time;
    for (size_t row = 0; row < batch->count; row++) {
        if (batch->times[row] - FRONT_STEP > front)
            return false;
        front = batch->times[row] > front ? batch->times[row] : front;
    }
    reorder->front.time = front;
    reorder->front.previous = batch->times[batch->count - 1];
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
    struct held_row held = {{batch->times[row], reorder->arrivals++},
                            batch->servers[row] & ~BATCH_LABELLED,
                            batch->clients[row],
                            label};
    heap_add(&reorder->heap, held);
    front_see(&reorder->front, batch->times[row]);
    return true;
}

bool reorder_release(struct reorder *reorder, struct batch *out)
{
    batch_clear(out);
    out->has_times = true;
    while (batch_has_room(out)) {
        if (reorder->heap.count &&
            reorder->heap.items->key.time + reorder->lateness <= reorder->front.time) {
            struct held_row row = *reorder->heap.items;
            heap_drop_first(&reorder->heap);
            batch_add(out, row.key.time, row.server, row.address, row.label);
            memory_free((void *)row.label.data);
        } else if (!take_incoming(reorder)) {
            break;
        }
    }
    return out->count > 0;
}

void reorder_rename(struct reorder *reorder, const struct names *old, struct names *fresh)
{
    ARRAY_EACH (row, &reorder->heap)
        row->server = names_add(fresh, names_get(old, row->server));
}

void reorder_free(struct reorder *reorder)
{
    ARRAY_EACH (row, &reorder->heap)
        memory_free((void *)row->label.data);
    array_free(&reorder->heap);
}
