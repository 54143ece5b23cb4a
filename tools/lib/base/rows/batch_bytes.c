#include "base/rows/batch_bytes.h"

/* Followed by the servers, the clients, the times less `time`, and the labels. */
struct packed_rows {
    uint32_t count;
    uint16_t server_size; /* 1, 2 or 4 */
    uint16_t time_size;   /* 0, 4 or 8 */
    int64_t time;
};

static_assert(sizeof(struct packed_rows) == 16);

/* Columns start wherever the one before ended. */
typedef uint16_t loose16 __attribute__((aligned(1), may_alias));
typedef uint32_t loose32 __attribute__((aligned(1), may_alias));
typedef uint64_t loose64 __attribute__((aligned(1), may_alias));

#define STORE_COLUMN(type, bytes, values, count, base)                                             \
    for (size_t row = 0; row < (count); row++)                                                     \
    ((type *)(void *)(bytes))[row] = (type)((values)[row] - (base))

#define LOAD_COLUMN(type, bytes, values, count, base)                                              \
    for (size_t row = 0; row < (count); row++)                                                     \
    (values)[row] = ((const type *)(const void *)(bytes))[row] + (base)

static struct packed_rows plan(const struct batch *batch)
{
    size_t count = batch->count;
    uint32_t server_bits = 0;
    for (size_t row = 0; row < count; row++)
        server_bits |= batch->servers[row];
    struct packed_rows head = {batch->count,
                               server_bits >> 16  ? 4
                               : server_bits >> 8 ? 2
                                                  : 1,
                               0, batch->time};
    if (!batch->has_times || !count)
        return head;
    uint64_t time_bits = 0;
    head.time = batch->times[0];
    for (size_t row = 0; row < count; row++)
        time_bits |= (uint64_t)(batch->times[row] - head.time);
    head.time_size = time_bits >> 32 ? 8 : 4;
    return head;
}

static size_t columns_size(const struct packed_rows *head)
{
    return head->count * (head->server_size + sizeof(uint32_t) + head->time_size);
}

void batch_pack(const struct batch *batch, struct buffer *out)
{
    struct packed_rows head = plan(batch);
    size_t count = head.count;
    buffer_add(out, &head, sizeof head);
    char *restrict bytes = buffer_reserve(out, columns_size(&head));
    if (head.server_size == 1)
        STORE_COLUMN(uint8_t, bytes, batch->servers, count, 0);
    else if (head.server_size == 2)
        STORE_COLUMN(loose16, bytes, batch->servers, count, 0);
    else
        STORE_COLUMN(loose32, bytes, batch->servers, count, 0);
    bytes = mempcpy(bytes + count * head.server_size, batch->clients, count * sizeof(uint32_t));
    if (head.time_size == 4)
        STORE_COLUMN(loose32, bytes, batch->times, count, head.time);
    else if (head.time_size == 8)
        STORE_COLUMN(loose64, bytes, batch->times, count, head.time);
    out->size += columns_size(&head);
    buffer_add_slice(out, buffer_slice(&batch->labels));
}

bool batch_unpack(struct batch *batch, struct slice packed)
{
    struct packed_rows head;
    if (packed.size < sizeof head)
        return false;
    memcpy(&head, packed.data, sizeof head);
    packed = slice_after(packed, sizeof head);
    if (head.count > BATCH_ROWS || columns_size(&head) > packed.size ||
        (head.server_size != 1 && head.server_size != 2 && head.server_size != 4) ||
        (head.time_size != 0 && head.time_size != 4 && head.time_size != 8))
        return false;

    size_t count = head.count;
    const char *restrict bytes = packed.data;
    uint64_t *times = (uint64_t *)batch->times;
    if (head.server_size == 1)
        LOAD_COLUMN(uint8_t, bytes, batch->servers, count, 0U);
    else if (head.server_size == 2)
        LOAD_COLUMN(loose16, bytes, batch->servers, count, 0U);
    else
        LOAD_COLUMN(loose32, bytes, batch->servers, count, 0U);
    memcpy(batch->clients, bytes + count * head.server_size, count * sizeof(uint32_t));
    bytes += count * (head.server_size + sizeof(uint32_t));
    if (head.time_size == 4)
        LOAD_COLUMN(loose32, bytes, times, count, (uint64_t)head.time);
    else if (head.time_size == 8)
        LOAD_COLUMN(loose64, bytes, times, count, (uint64_t)head.time);
    batch->count = head.count;
    batch->has_times = head.time_size;
    batch->time = head.time;
    batch->labels.size = 0;
    buffer_add_slice(&batch->labels, slice_after(packed, columns_size(&head)));
    return true;
}
