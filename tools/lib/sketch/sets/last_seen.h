/* Whether a key was seen within a window, in a fixed amount of memory.
 *
 * A key has a fingerprint in one of two buckets, with the life that it has left as of that bucket's
 * clock. Like a Bloom filter it may take a new key for an old one. Past its capacity it forgets the
 * keys that were soon to go. */
#pragma once

#include "base/containers/array.h"
#include "base/rows/front.h"

constexpr int LAST_SEEN_CELLS = 14;

struct last_seen_bucket {
    int64_t clock; /* in ticks */
    uint16_t lives[LAST_SEEN_CELLS], prints[LAST_SEEN_CELLS];
};

static_assert(sizeof(struct last_seen_bucket) == CACHE_LINE, "cms-filter(5) gives this layout");

struct last_seen {
    int64_t window, tick, window_ticks;
    uint64_t bucket_count;
    struct last_seen_bucket *buckets;
    uint32_t *checks; /* more of each cell's fingerprint, or null */

    struct front front;
    int64_t now, lead; /* in ticks: the front, and how far the present row is ahead of that */
    uint16_t life;     /* that its keys get */
    bool has_leapt;
    ARRAY(uint64_t) waiting; /* keys of a row that leapt, until the next bears it out or not */
    uint64_t forgotten,
        late; /* keys that lost their cells early, and rows from before the window */
};

uint64_t last_seen_buckets_for(uint64_t capacity);
bool last_seen_needs_checks(double error);

void last_seen_start(struct last_seen *last_seen, int64_t window, uint64_t bucket_count,
                     bool has_checks);

void last_seen_prefetch(const struct last_seen *last_seen, uint64_t hash);

/* Starts a row. */
void last_seen_move(struct last_seen *last_seen, int64_t time);

/* Notes one of the row's keys, and says whether it had been seen less than a window before. */
bool last_seen_see(struct last_seen *last_seen, uint64_t hash);

void last_seen_free(struct last_seen *last_seen);
