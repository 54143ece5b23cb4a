#include "text/order/sorter.h"

#include "base/clock.h"
#include "base/containers/heap.h"
#include "base/io/spool.h"
#include "base/rows/batch_bytes.h"

#include <stdlib.h>

constexpr int PILE_ROWS = 1 << 16;
constexpr int PILE_LABEL_BYTES = 16 << 20;
constexpr int RADIX_BITS = 12;
constexpr int RADIX = 1 << RADIX_BITS;

struct row {
    int64_t time;
    uint32_t server, client;
};

/* A run lies in a spool as blocks, each a size and a packed batch. */
struct run {
    struct heap_key key; /* the time of its next row, and its place in the input */
    const struct sorter *owner;
    uint64_t next_block, end;
    struct batch *block; /* loaded only while the merge is inside it */
    uint32_t next_row;
};

struct sorter {
    struct row *pile, *spare;
    size_t pile_count;
    struct buffer pile_labels;
    bool pile_in_order;
    int64_t last_time; /* of the newest run */

    struct spool spool;
    struct buffer bytes;
    ARRAY(struct run) runs; /* not yet being merged */
    ARRAY(struct run) heap;

    struct sorter *absorbed;
    uint32_t *numbers; /* once absorbed */
    struct batch block;
};

static void unload(struct run *run)
{
    if (run->block)
        buffer_free(&run->block->labels);
    memory_free(run->block);
}

struct sorter *sorter_create(void)
{
    struct sorter *sorter = memory_zeroed(1, sizeof *sorter);
    sorter->pile = memory_resize(nullptr, PILE_ROWS + BATCH_ROWS, sizeof(struct row));
    sorter->spare = memory_resize(nullptr, PILE_ROWS + BATCH_ROWS, sizeof(struct row));
    sorter->pile_in_order = true;
    return sorter;
}

static void free_sorter(struct sorter *sorter)
{
    ARRAY_EACH (run, &sorter->heap)
        unload(run);
    memory_free(sorter->pile);
    memory_free(sorter->spare);
    array_free(&sorter->runs);
    array_free(&sorter->heap);
    memory_free(sorter->numbers);
    buffer_free(&sorter->pile_labels);
    buffer_free(&sorter->bytes);
    buffer_free(&sorter->block.labels);
    spool_free(&sorter->spool);
    memory_free(sorter);
}

void sorter_destroy(struct sorter *sorter)
{
    if (sorter->absorbed)
        free_sorter(sorter->absorbed);
    free_sorter(sorter);
}

/* A radix sort on only the bits in which the times differ. */
static void sort_pile(struct sorter *sorter)
{
    size_t count = sorter->pile_count;
    int64_t least = NEVER;
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        least = sorter->pile[i].time < least ? sorter->pile[i].time : least;
    for (size_t i = 0; i < count; i++)
        varying |= (uint64_t)(sorter->pile[i].time - least);

    for (int shift = __builtin_ctzll(varying); shift < 64 && varying >> shift;
         shift += RADIX_BITS) {
        struct row *from = sorter->pile;
        struct row *to = sorter->spare;
        uint32_t places[RADIX] = {};
        for (size_t i = 0; i < count; i++)
            places[(uint64_t)(from[i].time - least) >> shift & (RADIX - 1)]++;
        for (uint32_t digit = 0, start = 0; digit < RADIX; digit++) {
            start += places[digit];
            places[digit] = start - places[digit];
        }
        for (size_t i = 0; i < count; i++)
            to[places[(uint64_t)(from[i].time - least) >> shift & (RADIX - 1)]++] = from[i];
        sorter->pile = to;
        sorter->spare = from;
    }
}

/* The block is in order. It goes on the newest run if it can follow that. */
static bool write_block(struct sorter *sorter, const struct batch *block)
{
    if (!sorter->runs.count || block->times[0] < sorter->last_time)
        array_add(&sorter->runs, (struct run){.key.time = block->times[0],
                                              .owner = sorter,
                                              .next_block = spool_size(&sorter->spool)});
    sorter->last_time = block->times[block->count - 1];
    struct buffer *bytes = &sorter->bytes;
    bytes->size = sizeof bytes->size;
    batch_pack(block, bytes);
    memcpy(bytes->data, &bytes->size, sizeof bytes->size);
    array_last(&sorter->runs)->end = spool_size(&sorter->spool) + bytes->size;
    return spool_write(&sorter->spool, bytes->data, bytes->size);
}

static bool write_rows(struct sorter *sorter, const struct row *rows, size_t count)
{
    struct batch *block = &sorter->block;
    batch_clear(block);
    block->has_times = true;
    block->count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        block->times[i] = rows[i].time;
        block->servers[i] = rows[i].server;
        block->clients[i] = rows[i].client;
    }
    for (size_t i = 0; sorter->pile_labels.size && i < count; i++)
        if (rows[i].server & BATCH_LABELLED)
            block->clients[i] =
                labels_add(&block->labels, labels_get(sorter->pile_labels.data, rows[i].client));
    return write_block(sorter, block);
}

bool sorter_settle(struct sorter *sorter)
{
    size_t count = sorter->pile_count;
    if (!count)
        return true;
    if (!sorter->pile_in_order)
        sort_pile(sorter);
    for (size_t done = 0; done < count; done += BATCH_ROWS)
        if (!write_rows(sorter, sorter->pile + done,
                        count - done < BATCH_ROWS ? count - done : BATCH_ROWS))
            return false;
    sorter->pile_count = sorter->pile_labels.size = 0;
    sorter->pile_in_order = true;
    return true;
}

bool sorter_absorb(struct sorter *sorter, struct sorter *later, uint32_t *numbers)
{
    sorter->absorbed = later;
    later->numbers = numbers;
    if (!sorter_settle(sorter) || !sorter_settle(later))
        return false;
    ARRAY_EACH (run, &later->runs)
        array_add(&sorter->runs, *run);
    sorter->last_time = NEVER; /* further rows start a run of their own */
    return true;
}

static bool continues_run(const struct sorter *sorter, const struct batch *batch)
{
    int64_t steps = 0;
    for (size_t i = 1; i < batch->count; i++)
        steps |= batch->times[i] - batch->times[i - 1];
    return batch->count && steps >= 0 &&
           (!sorter->runs.count || batch->times[0] >= sorter->last_time);
}

bool sorter_add(struct sorter *sorter, const struct batch *batch)
{
    if (!sorter->pile_count && continues_run(sorter, batch))
        return write_block(sorter, batch);
    struct row *rows = sorter->pile + sorter->pile_count;
    int64_t previous = sorter->pile_count ? rows[-1].time : INT64_MIN;
    uint32_t label_base = (uint32_t)sorter->pile_labels.size;
    bool in_order = sorter->pile_in_order;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t shift = batch->servers[i] & BATCH_LABELLED ? label_base : 0;
        rows[i] = (struct row){batch->times[i], batch->servers[i], batch->clients[i] + shift};
        in_order &= batch->times[i] >= previous;
        previous = batch->times[i];
    }
    buffer_add_slice(&sorter->pile_labels, buffer_slice(&batch->labels));
    sorter->pile_in_order = in_order;
    sorter->pile_count += batch->count;
    return (sorter->pile_count < PILE_ROWS && sorter->pile_labels.size < PILE_LABEL_BYTES) ||
           sorter_settle(sorter);
}

static bool load_block(struct sorter *sorter, struct run *run)
{
    const struct sorter *owner = run->owner;
    size_t size;
    if (!spool_read(&owner->spool, run->next_block, &size, sizeof size))
        return false;
    sorter->bytes.size = 0;
    char *bytes = buffer_reserve(&sorter->bytes, size);
    if (!spool_read(&owner->spool, run->next_block, bytes, size))
        return false;
    struct batch *block = run->block = run->block ? run->block : memory_zeroed(1, sizeof *block);
    batch_unpack(block, slice_after((struct slice){bytes, size}, sizeof size));
    for (size_t row = 0; owner->numbers && row < block->count; row++)
        block->servers[row] = owner->numbers[block->servers[row] & ~BATCH_LABELLED] |
                              (block->servers[row] & BATCH_LABELLED);
    run->next_row = 0;
    run->next_block += size;
    return true;
}

/* Moves rows from the first run for as long as it stays first. */
static void drain_first_run(struct sorter *sorter, struct batch *batch)
{
    struct run *run = sorter->heap.items;
    const struct run *rival = heap_second(&sorter->heap);
    const struct batch *block = run->block;
    int64_t last = rival ? rival->key.time - (rival->key.number < run->key.number) : NEVER;
    size_t from = run->next_row;
    size_t to = batch->count;
    size_t most = block->count - from < BATCH_ROWS - to ? block->count - from : BATCH_ROWS - to;
    size_t count = block->times[from + most - 1] <= last ? most : 1;
    while (count < most && block->times[from + count] <= last)
        count++;
    memcpy(batch->times + to, block->times + from, count * sizeof *batch->times);
    memcpy(batch->servers + to, block->servers + from, count * sizeof *batch->servers);
    memcpy(batch->clients + to, block->clients + from, count * sizeof *batch->clients);
    for (size_t i = 0; block->labels.size && i < count; i++)
        if (block->servers[from + i] & BATCH_LABELLED)
            batch->clients[to + i] = labels_add(&batch->labels, batch_label(block, from + i));
    run->next_row += (uint32_t)count;
    batch->count += (uint32_t)count;
}

enum step sorter_next(struct sorter *sorter, struct batch *batch)
{
    if (!sorter_settle(sorter))
        return STEP_FAILED;
    ARRAY_EACH (run, &sorter->runs) {
        run->key.number = sorter->heap.count;
        heap_add(&sorter->heap, *run);
    }
    sorter->runs.count = 0;

    batch_clear(batch);
    batch->has_times = true;
    while (sorter->heap.count && batch_has_room(batch)) {
        struct run *run = sorter->heap.items;
        if (run->block)
            drain_first_run(sorter, batch);
        bool block_done = !run->block || run->next_row == run->block->count;
        if (block_done && run->next_block == run->end) {
            unload(run);
            heap_drop_first(&sorter->heap);
        } else if (block_done && !load_block(sorter, run)) {
            return STEP_FAILED;
        } else {
            run->key.time = run->block->times[run->next_row];
            heap_settle_first(&sorter->heap);
        }
    }
    return batch->count ? STEP_READY : STEP_END;
}
