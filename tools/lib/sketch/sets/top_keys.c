#include "sketch/sets/top_keys.h"

#include "base/cpu.h"

#include <math.h>

ALWAYS_INLINE uint32_t tag_of(const struct top_keys *table, uint64_t hash)
{
    return (uint32_t)(hash >> 32) & ~(uint32_t)(table->slot_count - 1);
}

/* The slot that leads to the key, or the free one where that belongs. */
ALWAYS_INLINE uint32_t *slot_of(const struct top_keys *table, uint64_t hash)
{
    size_t mask = table->slot_count - 1;
    uint32_t tag = tag_of(table, hash);
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        uint32_t slot = table->slots[at];
        if (!slot || ((slot ^ tag) <= mask && table->keys.items[(slot & mask) - 1].hash == hash))
            return &table->slots[at];
    }
}

ALWAYS_INLINE struct top_key *key_in(const struct top_keys *table, uint32_t slot)
{
    return &table->keys.items[(slot & (table->slot_count - 1)) - 1];
}

static void index_keys(struct top_keys *table, size_t slot_count)
{
    memory_free(table->slots);
    table->slots = memory_zeroed(slot_count, sizeof *table->slots);
    table->slot_count = slot_count;
    for (uint32_t i = 0; i < table->keys.count; i++)
        *slot_of(table, table->keys.items[i].hash) =
            tag_of(table, table->keys.items[i].hash) | (i + 1);
}

static void make_room(struct top_keys *table, size_t more)
{
    size_t slot_count = table->slot_count ? table->slot_count : 64;
    while (slot_count < 5 * (table->keys.count + more) / 2)
        slot_count *= 2;
    if (slot_count > table->slot_count)
        index_keys(table, slot_count);
    array_reserve(&table->keys, table->keys.count + more);
}

ALWAYS_INLINE size_t room_for(size_t text_size)
{
    return (text_size + 2 * sizeof(uint32_t) - 1) / sizeof(uint32_t) * sizeof(uint32_t);
}

/* There must be room for the key. */
ALWAYS_INLINE void append(struct top_keys *table, uint32_t *slot, struct top_key key,
                          struct slice text)
{
    size_t room = room_for(text.size);
    if (UNLIKELY(table->texts.size / sizeof(uint32_t) > UINT32_MAX))
        memory_charge(SIZE_MAX);
    key.text = (uint32_t)(table->texts.size / sizeof(uint32_t));
    char *start = buffer_reserve(&table->texts, room);
    memcpy(start, &(uint32_t){(uint32_t)text.size}, sizeof(uint32_t));
    memcpy(start + sizeof(uint32_t), text.data, text.size);
    table->texts.size += room;
    table->keys.items[table->keys.count++] = key;
    *slot = tag_of(table, key.hash) | (uint32_t)table->keys.count;
}

/* Keeps the keys that stand more than `rise` above the floor. */
static void raise_floor(struct top_keys *table, double rise)
{
    size_t count = 0;
    size_t size = 0;
    ARRAY_EACH (key, &table->keys) {
        if (!key->parts || (rise >= 0 && key->count - key->slack <= rise))
            continue;
        size_t room = room_for(top_keys_text(table, key).size);
        memmove(table->texts.data + size, table->texts.data + key->text * sizeof(uint32_t), room);
        table->keys.items[count++] =
            (struct top_key){key->hash, key->count, key->slack + fmax(rise, 0),
                             (uint32_t)(size / sizeof(uint32_t)), key->parts};
        size += room;
    }
    table->keys.count = count;
    table->texts.size = size;
    table->floor += fmax(rise, 0);
    table->gone = 0;
    index_keys(table, table->slot_count);
}

static int rising(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* Each round takes its rise off about half of `most` keys or more, which bounds the floor. */
void top_keys_thin(struct top_keys *table, size_t most)
{
    constexpr size_t SAMPLE = 512;
    while (table->keys.count > most) {
        double heights[SAMPLE];
        for (size_t i = 0; i < SAMPLE; i++) {
            const struct top_key *key = &table->keys.items[i * table->keys.count / SAMPLE];
            heights[i] = key->count - key->slack;
        }
        qsort(heights, SAMPLE, sizeof *heights, rising);
        raise_floor(table, fmax(heights[SAMPLE - 1 - SAMPLE * most / 2 / table->keys.count], 0));
    }
}

void top_keys_count(struct top_keys *table, const uint64_t *hashes, const struct slice *texts,
                    const double *weights, size_t count, size_t longest)
{
    constexpr size_t AHEAD = 16;
    make_room(table, count);
    size_t mask = table->slot_count - 1;
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count) {
            __builtin_prefetch(&table->slots[hashes[i + AHEAD] & mask]);
            __builtin_prefetch(table->keys.items +
                               (table->slots[hashes[i + AHEAD / 2] & mask] & mask));
        }
        double weight = weights ? weights[i] : 1;
        uint32_t *slot = slot_of(table, hashes[i]);
        if (*slot)
            key_in(table, *slot)->count += weight;
        else
            append(
                table, slot, (struct top_key){hashes[i], weight, .parts = 1},
                (struct slice){texts[i].data, texts[i].size < longest ? texts[i].size : longest});
    }
    top_keys_thin(table, table->capacity);
}

void top_keys_put(struct top_keys *table, struct top_key key, struct slice text)
{
    make_room(table, 1);
    uint32_t *slot = slot_of(table, key.hash);
    key.parts = 1;
    if (!*slot) {
        append(table, slot, key, text);
        return;
    }
    struct top_key *held = key_in(table, *slot);
    table->gone -= !held->parts++;
    held->count += key.count;
    held->slack += key.slack;
}

void top_keys_add(struct top_keys *table, const struct top_keys *other)
{
    ARRAY_EACH (key, &other->keys)
        if (key->parts)
            top_keys_put(table, *key, top_keys_text(other, key));
    table->floor += other->floor;
}

void top_keys_take_away(struct top_keys *table, const struct top_key *keys, size_t count,
                        double floor)
{
    for (const struct top_key *key = keys; key < keys + count; key++) {
        struct top_key *held = key_in(table, *slot_of(table, key->hash));
        table->gone += !--held->parts;
        held->count = held->parts ? held->count - key->count : 0;
        held->slack = held->parts ? held->slack - key->slack : 0;
    }
    table->floor -= floor;
    if (2 * table->gone > table->keys.count + table->slot_count / 8)
        raise_floor(table, -1);
}

static int heaviest_first(const void *left, const void *right, void *table)
{
    const struct top_key *a = *(const struct top_key *const *)left;
    const struct top_key *b = *(const struct top_key *const *)right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return slice_compare(top_keys_text(table, a), top_keys_text(table, b));
}

void top_keys_rank(const struct top_keys *table, top_keys_ranking *keys, size_t most)
{
    if (keys->count > 1)
        qsort_r((void *)keys->items, keys->count, sizeof(const struct top_key *), heaviest_first,
                (void *)table);
    keys->count = keys->count < most ? keys->count : most;
}

void top_keys_rank_all(const struct top_keys *table, top_keys_ranking *keys, size_t most)
{
    const struct top_key *least = nullptr;
    keys->count = 0;
    ARRAY_EACH (key, &table->keys) {
        if (!key->parts || (least && (key->count < least->count ||
                                      heaviest_first((const void *)&key, (const void *)&least,
                                                     (void *)table) > 0)))
            continue;
        array_add(keys, key);
        if (keys->count / 2 > most) {
            top_keys_rank(table, keys, most);
            least = *array_last(keys);
        }
    }
    top_keys_rank(table, keys, most);
}

void top_keys_free(struct top_keys *table)
{
    array_free(&table->keys);
    buffer_free(&table->texts);
    memory_free(table->slots);
    *table = (struct top_keys){table->capacity};
}
