#include "wire/segment/packing.h"

enum packed_flag : uint32_t { PACKED_WHOLE = 1, PACKED_IMPORTED = 2 };

struct packed_head {
    uint64_t number;
    uint32_t flags, level;
    uint64_t leaving, arriving; /* counts */
    uint64_t sketches, name_bytes, label_bytes;
    struct omission omitted;
};

struct packed_cells {
    uint32_t server, leaving, cell_size, total;
};

static_assert(sizeof(struct packed_head) == 80 && sizeof(struct packed_cells) == PACKING_ALIGNMENT);

static size_t padding(size_t size)
{
    return -size % PACKING_ALIGNMENT;
}

static struct packed_head head_of(const struct snapshot *snapshot, uint64_t number)
{
    struct packed_head head = {number,
                               (snapshot->whole ? PACKED_WHOLE : 0) |
                                   (snapshot->imported ? PACKED_IMPORTED : 0),
                               snapshot->level,
                               .sketches = snapshot->cells.count,
                               .name_bytes = snapshot->names.size,
                               .omitted = snapshot->omitted};
    ARRAY_EACH (span, &snapshot->counts)
        *(span->leaving ? &head.leaving : &head.arriving) += span->count;
    ARRAY_EACH (list, &snapshot->labels)
        head.label_bytes += list->size;
    return head;
}

size_t packing_size(const struct snapshot *snapshot, const struct shape *shape)
{
    struct packed_head head = head_of(snapshot, 0);
    size_t size = sizeof head + (head.leaving + head.arriving) * sizeof(struct count) +
                  head.name_bytes + head.label_bytes;
    ARRAY_EACH (each, &snapshot->cells)
        size += sizeof(struct packed_cells) + shape_cell_count(shape) * each->cells.size;
    return size + padding(size);
}

void packing_write(const struct snapshot *snapshot, const struct shape *shape, uint64_t number,
                   char *bytes)
{
    struct packed_head head = head_of(snapshot, number);
    bytes = mempcpy(bytes, &head, sizeof head);
    ARRAY_EACH (span, &snapshot->counts)
        bytes = mempcpy(bytes, span->items, span->count * sizeof *span->items);
    ARRAY_EACH (each, &snapshot->cells) {
        struct packed_cells packed = {each->server, each->leaving, each->cells.size,
                                      each->cells.total};
        bytes = mempcpy(bytes, &packed, sizeof packed);
        bytes = mempcpy(bytes, each->cells.data, shape_cell_count(shape) * each->cells.size);
    }
    bytes = mempcpy(bytes, snapshot->names.data, snapshot->names.size);
    ARRAY_EACH (list, &snapshot->labels)
        bytes = mempcpy(bytes, list->data, list->size);
}

/* Null if there are too few bytes. */
static const void *take(struct slice *bytes, uint64_t count, size_t item_size)
{
    const char *start = bytes->data;
    if (count > bytes->size / item_size)
        return nullptr;
    *bytes = slice_after(*bytes, count * item_size);
    return start;
}

static bool take_counts(struct slice *bytes, uint64_t count, bool leaving,
                        struct snapshot *snapshot)
{
    const struct count *counts = take(bytes, count, sizeof *counts);
    if (count)
        array_add(&snapshot->counts, (struct count_span){counts, count, leaving});
    return counts;
}

static bool take_cells(struct slice *bytes, const struct shape *shape, struct snapshot *snapshot)
{
    const struct packed_cells *place = take(bytes, 1, sizeof *place);
    struct packed_cells packed = place ? *place : (struct packed_cells){};
    if (packed.cell_size != 1 && packed.cell_size != 2 && packed.cell_size != 4)
        return false;
    void *data = (void *)take(bytes, shape_cell_count(shape), packed.cell_size);
    array_add(&snapshot->cells,
              (struct server_cells){
                  packed.server, packed.leaving, {data, packed.cell_size, .total = packed.total}});
    return data;
}

static bool take_snapshot(struct slice *bytes, const struct shape *shape, struct snapshot *snapshot,
                          uint64_t *number)
{
    const struct packed_head *place = take(bytes, 1, sizeof *place);
    if (!place)
        return false;
    struct packed_head head = *place;
    *number = head.number;
    snapshot_clear(snapshot);
    snapshot->whole = head.flags & PACKED_WHOLE;
    snapshot->imported = head.flags & PACKED_IMPORTED;
    snapshot->level = head.level;
    snapshot->omitted = head.omitted;
    bool sound = head.level <= SAMPLE_NONE && take_counts(bytes, head.leaving, true, snapshot) &&
                 take_counts(bytes, head.arriving, false, snapshot);
    for (uint64_t i = 0; sound && i < head.sketches; i++)
        sound = take_cells(bytes, shape, snapshot);
    snapshot->names = (struct slice){take(bytes, head.name_bytes, 1), head.name_bytes};
    struct slice labels = {take(bytes, head.label_bytes, 1), head.label_bytes};
    array_add(&snapshot->labels, labels);
    return sound && snapshot->names.data && labels.data &&
           take(bytes, padding(head.name_bytes + head.label_bytes), 1);
}

bool packing_take(struct slice *bytes, const struct shape *shape, struct snapshot *snapshot,
                  uint64_t *number)
{
    return take_snapshot(bytes, shape, snapshot, number) ||
           error_set("a snapshot in the segment is damaged");
}
