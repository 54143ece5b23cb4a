/* The most frequent keys, in bounded memory: the summary of Misra and Gries, thinned in batches.
 *
 * It is exact until it has more keys than its capacity. Then it drops the lighter ones and raises
 * its floor, which is the most that any key can have had while it was not in the table. Keys are
 * told apart by their 64-bit hashes. Set `capacity` in a zeroed table to start. */
#pragma once

#include "base/containers/array.h"
#include "base/containers/buffer.h"

struct top_key {
    uint64_t hash;
    double count;  /* since it last came in, so never too high */
    double slack;  /* what the floor has risen by since then */
    uint32_t text; /* where it is, in fours of bytes */
    uint32_t
        parts; /* how many tables that were added had it; 0 once they have all been taken away */
};

struct top_keys {
    size_t capacity;
    double floor;
    ARRAY(struct top_key) keys;
    size_t gone; /* those among them that have no parts */
    struct buffer texts;
    /* A slot has 1 + a key's place, under some bits of its hash. That is a quarter of a key_map's
     * size, and so stays in the cache. */
    uint32_t *slots;
    size_t slot_count;
};

constexpr size_t TOP_KEYS_MOST = 1 << 25;

/* With null `weights`, each counts 1. Of each text, no more than `longest` bytes are kept. */
void top_keys_count(struct top_keys *table, const uint64_t *hashes, const struct slice *texts,
                    const double *weights, size_t count, size_t longest);

/* Adds one key of another table, whose floor is for the caller to add. It drops nothing. */
void top_keys_put(struct top_keys *table, struct top_key key, struct slice text);

/* Adds all of another table, and drops nothing. */
void top_keys_add(struct top_keys *table, const struct top_keys *other);

/* Takes away a table that was added, of which only the keys and the floor are needed. */
void top_keys_take_away(struct top_keys *table, const struct top_key *keys, size_t count,
                        double floor);

/* Drops the lightest keys until there are at most `most`. */
void top_keys_thin(struct top_keys *table, size_t most);

static inline struct slice top_keys_text(const struct top_keys *table, const struct top_key *key)
{
    const char *start = table->texts.data + (size_t)key->text * sizeof(uint32_t);
    uint32_t size;
    memcpy(&size, start, sizeof size);
    return (struct slice){start + sizeof size, size};
}

/* The most that the key's count can be too low by. */
static inline double top_keys_error(const struct top_keys *table, const struct top_key *key)
{
    return table->floor > key->slack ? table->floor - key->slack : 0;
}

typedef ARRAY(const struct top_key *) top_keys_ranking;

/* Puts the keys in order, by count and then by text, and leaves no more than `most`. */
void top_keys_rank(const struct top_keys *table, top_keys_ranking *keys, size_t most);

/* The same for all the keys in the table. */
void top_keys_rank_all(const struct top_keys *table, top_keys_ranking *keys, size_t most);

/* Leaves the table empty, with its capacity. */
void top_keys_free(struct top_keys *table);
