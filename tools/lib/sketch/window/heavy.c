#include "sketch/window/heavy.h"

#include "base/containers/count_map.h"
#include "base/containers/keyed_sort.h"
#include "base/random.h"
#include "sketch/countmin/cells.h"

enum {
    SAMPLE_SIZE = 8192,
    LEAST_SHARE = 2048, /* a client needs 1 / LEAST_SHARE of the window's rows */
    FILTER_BITS = 14,
    FIRST_WEIGHT_BITS = 8,
    MOST_WEIGHT_BITS = 15,
    WEIGHT_LIMIT = 1 << 15, /* of one sampled row; keeps sums of weights within 32 bits */
};

struct sampled_row {
    int64_t pane;
    uint64_t key;
    uint32_t weight;
};

/* A count-min sketch of the sample. Collisions can only give a slot to a client who needs none. */
struct weights {
    uint32_t (*columns)[2];
    unsigned bits; /* of a column's number */
};

/* Spares nearly every key a search of slot_of. An entry is 0 for no holder, or else 1 + the slot of
 * one of the holders with that filter_index. */
struct filter {
    uint16_t entries[1 << FILTER_BITS];
};

struct heavy {
    struct random random;
    uint64_t rows_to_skip;
    uint32_t next_weight;
    struct sampled_row *sample; /* oldest first, from `sample_start` */
    size_t sample_start, sample_end, sample_capacity;
    struct weights weights;

    struct count_map nominees; /* the count is 1 + the offset of a label */
    struct buffer nominee_labels;
    uint32_t top_nominee;
    uint32_t bar; /* the weight that would unseat the weakest holder */
    bool holder_gone;

    uint32_t slot_count, holder_count;
    struct heavy_client *holders;      /* entries past holder_count keep the free slots */
    struct count_map slot_of;          /* the count is 1 + the slot */
    struct filter *holding, *admitted; /* of all holders, and of those new at the last election */
    uint64_t *key_in_slot;
    uint32_t *vacated;
    struct keyed *contenders; /* the value is an index among the holders and then the nominees */
    size_t contender_capacity;
};

static size_t filter_index(uint64_t key)
{
    return key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - FILTER_BITS);
}

/* Adds `step` to a client's weight, and returns that. */
static inline uint32_t weigh(struct weights *weights, uint64_t key, uint32_t step)
{
    uint64_t hash = hash_quickly(key);
    uint32_t first = weights->columns[hash >> (64 - weights->bits)][0] += step;
    uint32_t second = weights->columns[hash << MOST_WEIGHT_BITS >> (64 - weights->bits)][1] += step;
    return first < second ? first : second;
}

/* It starts narrow, because an export has a tracker for each slide with rows. */
static void widen_weights(struct heavy *heavy)
{
    struct weights *weights = &heavy->weights;
    weights->bits = weights->bits ? weights->bits + 1 : FIRST_WEIGHT_BITS;
    memory_free(weights->columns);
    weights->columns = memory_zeroed((size_t)1 << weights->bits, sizeof *weights->columns);
    for (size_t i = heavy->sample_start; i < heavy->sample_end; i++)
        weigh(weights, heavy->sample[i].key, heavy->sample[i].weight);
}

struct heavy *heavy_create(uint32_t slot_count)
{
    struct heavy *heavy = memory_zeroed(1, sizeof *heavy);
    heavy->random = random_from_seed(0);
    heavy->next_weight = 1;
    heavy->slot_count = slot_count;
    heavy->holders = memory_zeroed(slot_count, sizeof *heavy->holders);
    heavy->vacated = memory_zeroed(slot_count, sizeof *heavy->vacated);
    heavy->key_in_slot = memory_zeroed(slot_count, sizeof *heavy->key_in_slot);
    for (uint32_t slot = 0; slot < slot_count; slot++)
        heavy->holders[slot].slot = slot;
    return heavy;
}

void heavy_destroy(struct heavy *heavy)
{
    for (uint32_t i = 0; i < heavy->holder_count; i++)
        memory_free((void *)heavy->holders[i].label.data);
    memory_free(heavy->weights.columns);
    count_map_free(&heavy->nominees);
    count_map_free(&heavy->slot_of);
    buffer_free(&heavy->nominee_labels);
    memory_free(heavy->sample);
    memory_free(heavy->holders);
    memory_free(heavy->holding);
    memory_free(heavy->admitted);
    memory_free(heavy->key_in_slot);
    memory_free(heavy->vacated);
    memory_free(heavy->contenders);
    memory_free(heavy);
}

static void sample_row(struct heavy *heavy, const struct batch *batch, size_t row, int64_t pane,
                       uint64_t window_rows)
{
    constexpr int COLUMNS_A_ROW = 8;
    if (heavy->weights.bits < MOST_WEIGHT_BITS &&
        (heavy->sample_end - heavy->sample_start + 1) * COLUMNS_A_ROW >> heavy->weights.bits)
        widen_weights(heavy);
    uint64_t key = batch_key(batch, row);
    uint32_t weight = weigh(&heavy->weights, key, heavy->next_weight);
    if (weight > UINT32_MAX / 4) {
        weigh(&heavy->weights, key, 0 - heavy->next_weight);
        return;
    }
    MEMORY_RESERVE(heavy->sample, heavy->sample_capacity, heavy->sample_end + 1);
    heavy->sample[heavy->sample_end++] = (struct sampled_row){pane, key, heavy->next_weight};

    uint64_t least = window_rows / LEAST_SHARE;
    if ((weight < least && weight < UINT32_MAX / 8) || weight <= heavy->bar ||
        count_map_count(&heavy->slot_of, key))
        return;
    heavy->top_nominee = weight > heavy->top_nominee ? weight : heavy->top_nominee;
    if (!count_map_count(&heavy->nominees, key))
        count_map_add(&heavy->nominees, key,
                      1 + labels_add(&heavy->nominee_labels, batch_label(batch, row)));
}

void heavy_observe(struct heavy *heavy, const struct batch *batch, uint32_t first, uint32_t end,
                   int64_t pane, uint64_t window_rows)
{
    if (!heavy->slot_count)
        return;
    uint64_t row = first + heavy->rows_to_skip;
    while (row < end) {
        sample_row(heavy, batch, row, pane, window_rows + row - first);
        /* Gaps are random so that no period in the traffic can hide a client. */
        uint64_t mean_gap = (window_rows + row - first) / SAMPLE_SIZE + 1;
        heavy->next_weight = mean_gap < WEIGHT_LIMIT ? (uint32_t)mean_gap : WEIGHT_LIMIT;
        row += 1 + random_below(&heavy->random, 2 * (uint64_t)heavy->next_weight - 1);
    }
    heavy->rows_to_skip = row - end;
}

void heavy_expire(struct heavy *heavy, int64_t pane)
{
    for (; heavy->sample_start < heavy->sample_end; heavy->sample_start++) {
        const struct sampled_row *row = &heavy->sample[heavy->sample_start];
        if (row->pane > pane)
            break;
        bool may_hold = heavy->holding && heavy->holding->entries[filter_index(row->key)];
        heavy->holder_gone |= !weigh(&heavy->weights, row->key, 0 - row->weight) & may_hold;
    }
    size_t kept = heavy->sample_end - heavy->sample_start;
    if (heavy->sample_start > kept) {
        memmove(heavy->sample, heavy->sample + heavy->sample_start, kept * sizeof *heavy->sample);
        heavy->sample_start = 0;
        heavy->sample_end = kept;
    }
}

uint64_t heavy_top_nominee(const struct heavy *heavy)
{
    return heavy->top_nominee;
}

/* Lists holders, then nominees, that are still in the sample, and keeps as many as there are
 * slots. A holder's weight counts double, so that near ties do not cause constant recounts. */
static uint32_t rank_contenders(struct heavy *heavy)
{
    uint32_t count = 0;
    uint32_t everyone = heavy->holder_count + heavy->nominees.size;
    MEMORY_RESERVE(heavy->contenders, heavy->contender_capacity, everyone);
    for (uint32_t i = 0; i < everyone; i++) {
        bool holds = i < heavy->holder_count;
        uint64_t key =
            holds ? heavy->holders[i].key : heavy->nominees.keys[i - heavy->holder_count];
        uint32_t weight = weigh(&heavy->weights, key, 0);
        if (weight)
            heavy->contenders[count++] =
                (struct keyed){(uint64_t)~(holds ? 2 * weight : weight) << 32 | i, i};
    }
    heavy->bar = 0;
    if (count <= heavy->slot_count)
        return count;
    keyed_select(heavy->contenders, count, heavy->slot_count - 1);
    heavy->bar = ~(uint32_t)(heavy->contenders[heavy->slot_count - 1].key >> 32);
    return heavy->slot_count;
}

/* Moves the holders who won to the front, and frees the slots of the others. */
static uint32_t unseat_losers(struct heavy *heavy, uint32_t winner_count)
{
    uint32_t *won = memset(heavy->vacated, 0, heavy->holder_count * sizeof *won);
    for (uint32_t i = 0; i < winner_count; i++)
        if (heavy->contenders[i].value < heavy->holder_count)
            won[heavy->contenders[i].value] = true;

    uint32_t kept = 0;
    uint32_t vacated = 0;
    for (uint32_t i = 0; i < heavy->holder_count; i++) {
        struct heavy_client holder = heavy->holders[i];
        heavy->holding->entries[filter_index(holder.key)] = 0;
        heavy->admitted->entries[filter_index(holder.key)] = 0;
        if (won[i]) {
            heavy->holders[i] = heavy->holders[kept];
            heavy->holders[kept++] = holder;
        } else {
            count_map_subtract(&heavy->slot_of, holder.key, holder.slot + 1);
            memory_free((void *)holder.label.data);
            heavy->vacated[vacated++] = holder.slot; /* overwrites only flags already read */
        }
    }
    heavy->holder_count = kept;
    return vacated;
}

static void seat(struct heavy *heavy, uint64_t nominee)
{
    struct heavy_client *holder = &heavy->holders[heavy->holder_count++];
    struct slice label =
        labels_get(heavy->nominee_labels.data, heavy->nominees.counts[nominee] - 1);
    holder->key = heavy->nominees.keys[nominee];
    holder->label.data = label.size ? memory_copy(label.data, label.size) : nullptr;
    holder->label.size = label.size;
    count_map_add(&heavy->slot_of, holder->key, holder->slot + 1);
    heavy->key_in_slot[holder->slot] = holder->key;
    heavy->admitted->entries[filter_index(holder->key)] = (uint16_t)(holder->slot + 1);
}

struct heavy_changes heavy_elect(struct heavy *heavy)
{
    struct heavy_changes changes = {.vacated = heavy->vacated};
    if (!heavy->nominees.size && !heavy->holder_gone && !heavy->bar)
        return changes;

    if (!heavy->holding) {
        heavy->holding = memory_zeroed(1, sizeof *heavy->holding);
        heavy->admitted = memory_zeroed(1, sizeof *heavy->admitted);
    }
    uint32_t first_nominee = heavy->holder_count;
    uint32_t winner_count = rank_contenders(heavy);
    changes.vacated_count = unseat_losers(heavy, winner_count);
    changes.admitted = heavy->holders + heavy->holder_count;
    changes.admitted_count = winner_count - heavy->holder_count;
    for (uint32_t i = 0; i < winner_count; i++)
        if (heavy->contenders[i].value >= first_nominee)
            seat(heavy, heavy->contenders[i].value - first_nominee);
    for (uint32_t i = 0; i < heavy->holder_count; i++)
        heavy->holding->entries[filter_index(heavy->holders[i].key)] =
            (uint16_t)(heavy->holders[i].slot + 1);

    count_map_clear(&heavy->nominees);
    heavy->nominee_labels.size = 0;
    heavy->holder_gone = false;
    heavy->top_nominee = 0;
    return changes;
}

static void count_through(const struct heavy *heavy, const struct filter *filter, void *slots,
                          unsigned cell_size, const uint64_t *keys, size_t count, uint32_t step)
{
    constexpr int CHUNK = 256;

    for (size_t done = 0; heavy->holder_count && done < count; done += CHUNK) {
        /* Gathering the likely keys first avoids a branch that cannot be predicted. */
        uint64_t likely[CHUNK];
        size_t likely_count = 0;
        size_t end = count - done < CHUNK ? count : done + CHUNK;
#pragma GCC unroll 4
        for (size_t i = done; i < end; i++) {
            likely[likely_count] = keys[i];
            likely_count += filter->entries[filter_index(keys[i])] != 0;
        }
        for (size_t i = 0; i < likely_count; i++) {
            uint32_t slot = filter->entries[filter_index(likely[i])]; /* NOLINT(*CallAndMessage) */
            if (heavy->key_in_slot[slot - 1] != likely[i])
                slot = count_map_count(&heavy->slot_of, likely[i]);
            if (slot)
                cells_step(slots, cell_size, slot - 1, step);
        }
    }
}

void heavy_count(const struct heavy *heavy, void *slots, unsigned cell_size, const uint64_t *keys,
                 size_t count, uint32_t step)
{
    count_through(heavy, heavy->holding, slots, cell_size, keys, count, step);
}

void heavy_count_admitted(const struct heavy *heavy, uint32_t *slots, const uint64_t *keys,
                          size_t count)
{
    count_through(heavy, heavy->admitted, slots, sizeof *slots, keys, count, 1);
}

const struct heavy_client *heavy_clients(const struct heavy *heavy, uint32_t *count)
{
    *count = heavy->holder_count;
    return heavy->holders;
}
