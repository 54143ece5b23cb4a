#include "text/sorter.h"

#include "base/clock.h"
#include "text/spool.h"

#include <stdlib.h>

enum { PILE_ROWS = 1 << 17, PILE_LABEL_BYTES = 16 << 20 };
enum { RADIX_BITS = 11, RADIX = 1 << RADIX_BITS };

struct row {
    int64_t time;
    uint32_t server, client;
};

/* In the spool a block is this, its rows, and their labels. */
struct block_head {
    uint32_t count, label_size;
};

struct run {
    int64_t time; /* of its next row */
    uint64_t next_block, end;
    struct buffer block; /* loaded only while the merge is inside it */
    uint32_t next_row, row_count;
};

struct sorter {
    struct row *pile, *spare;
    size_t pile_count;
    struct buffer pile_labels;
    bool pile_in_order;
    int64_t last_time; /* of the newest run */

    struct spool spool;
    struct buffer block;
    struct run *runs; /* a heap, once merging */
    size_t run_count, run_capacity;
    bool merging;
};

struct sorter *sorter_create(void)
{
    struct sorter *sorter = memory_zeroed(1, sizeof *sorter);
    sorter->pile = memory_resize(NULL, PILE_ROWS + BATCH_ROWS, sizeof(struct row));
    sorter->spare = memory_resize(NULL, PILE_ROWS + BATCH_ROWS, sizeof(struct row));
    sorter->pile_in_order = true;
    return sorter;
}

void sorter_destroy(struct sorter *sorter)
{
    for (size_t i = 0; i < sorter->run_count; i++)
        buffer_free(&sorter->runs[i].block);
    memory_free(sorter->pile);
    memory_free(sorter->spare);
    memory_free(sorter->runs);
    buffer_free(&sorter->pile_labels);
    buffer_free(&sorter->block);
    spool_free(&sorter->spool);
    memory_free(sorter);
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
        uint32_t places[RADIX] = {0};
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

static bool write_block(struct sorter *sorter, struct row *rows, size_t count)
{
    struct buffer *labels = &sorter->block;
    labels->size = 0;
    for (size_t i = 0; sorter->pile_labels.size && i < count; i++)
        if (rows[i].server & BATCH_LABELLED)
            rows[i].client =
                labels_add(labels, labels_get(sorter->pile_labels.data, rows[i].client));
    struct block_head head = {(uint32_t)count, (uint32_t)labels->size};
    return spool_write(&sorter->spool, &head, sizeof head) &&
           spool_write(&sorter->spool, rows, count * sizeof *rows) &&
           spool_write(&sorter->spool, labels->data, labels->size);
}

static bool put_pile_aside(struct sorter *sorter)
{
    size_t count = sorter->pile_count;
    if (!count)
        return true;
    if (!sorter->pile_in_order)
        sort_pile(sorter);
    if (!sorter->run_count || sorter->pile[0].time < sorter->last_time) {
        MEMORY_RESERVE(sorter->runs, sorter->run_capacity, sorter->run_count + 1);
        sorter->runs[sorter->run_count++] =
            (struct run){sorter->pile[0].time, spool_size(&sorter->spool)};
    }
    sorter->last_time = sorter->pile[count - 1].time;
    for (size_t done = 0; done < count; done += BATCH_ROWS)
        if (!write_block(sorter, sorter->pile + done,
                         count - done < BATCH_ROWS ? count - done : BATCH_ROWS))
            return false;
    sorter->runs[sorter->run_count - 1].end = spool_size(&sorter->spool);
    sorter->pile_count = sorter->pile_labels.size = 0;
    sorter->pile_in_order = true;
    return true;
}

bool sorter_add(struct sorter *sorter, const struct batch *batch)
{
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
           put_pile_aside(sorter);
}

/* Among equal times, the run that lies earlier in the spool came first. */
static bool comes_before(const struct run *a, const struct run *b)
{
    return a->time < b->time || (a->time == b->time && a->end < b->end);
}

/* The child of a place in the heap that comes first, or NULL. */
static struct run *first_child(const struct sorter *sorter, size_t at)
{
    if (2 * at + 1 >= sorter->run_count)
        return NULL;
    struct run *child = &sorter->runs[2 * at + 1];
    return child + (2 * at + 2 < sorter->run_count && comes_before(child + 1, child));
}

static void sift_down(struct sorter *sorter, size_t at)
{
    struct run *runs = sorter->runs;
    for (struct run *child; (child = first_child(sorter, at)) && comes_before(child, &runs[at]);) {
        struct run parent = runs[at];
        runs[at] = *child;
        *child = parent;
        at = (size_t)(child - runs);
    }
}

static bool load_block(struct sorter *sorter, struct run *run)
{
    struct block_head head;
    if (!spool_read(&sorter->spool, run->next_block, &head, sizeof head))
        return false;
    size_t size = head.count * sizeof(struct row) + head.label_size;
    run->next_row = 0;
    run->row_count = head.count;
    run->next_block += sizeof head + size;
    return spool_read(&sorter->spool, run->next_block - size, buffer_reserve(&run->block, size),
                      size);
}

/* Moves rows from the first run for as long as it stays first. */
static void drain_first_run(struct sorter *sorter, struct batch *batch)
{
    struct run *run = sorter->runs;
    const struct run *rival = first_child(sorter, 0);
    int64_t last = rival ? rival->time - (rival->end < run->end) : NEVER;
    const struct row *rows = (const void *)run->block.data;
    const char *labels = (const char *)(rows + run->row_count);
    uint32_t next = run->next_row;
    uint32_t count = batch->count;
    for (; next < run->row_count && count < BATCH_ROWS && rows[next].time <= last;
         next++, count++) {
        batch->times[count] = rows[next].time;
        batch->servers[count] = rows[next].server;
        batch->clients[count] =
            rows[next].server & BATCH_LABELLED
                ? labels_add(&batch->labels, labels_get(labels, rows[next].client))
                : rows[next].client;
    }
    run->next_row = next;
    batch->count = count;
}

enum step sorter_next(struct sorter *sorter, struct batch *batch)
{
    if (!sorter->merging && !put_pile_aside(sorter))
        return STEP_FAILED;
    for (size_t at = sorter->run_count; !sorter->merging && at--;)
        sift_down(sorter, at);
    sorter->merging = true;

    batch_clear(batch);
    batch->has_times = true;
    while (sorter->run_count && batch_has_room(batch)) {
        struct run *run = sorter->runs;
        if (run->row_count)
            drain_first_run(sorter, batch);
        bool block_done = run->next_row == run->row_count;
        if (block_done && run->next_block == run->end) {
            buffer_free(&run->block);
            *run = sorter->runs[--sorter->run_count];
        } else if (block_done && !load_block(sorter, run)) {
            return STEP_FAILED;
        } else {
            run->time = ((const struct row *)(const void *)run->block.data)[run->next_row].time;
        }
        sift_down(sorter, 0);
    }
    return batch->count ? STEP_READY : STEP_END;
}
