#include "sketch/sets/last_seen.h"

#include "base/cpu.h"
#include "base/hash.h"

/* With a choice of two buckets, hardly any overflows at this load. */
constexpr double full_load = 0.82;

uint64_t last_seen_buckets_for(uint64_t capacity)
{
    return (uint64_t)((double)capacity / full_load / LAST_SEEN_CELLS) + 2;
}

bool last_seen_needs_checks(double error)
{
    return error < 2 * LAST_SEEN_CELLS * full_load / UINT16_MAX;
}

/* A life may be two windows long. A round tick keeps round times exact. */
static int64_t tick_for(int64_t window)
{
    for (int64_t power = 1;; power *= 10)
        for (int64_t factor = 1; factor <= 5; factor = factor * 5 / 2)
            if (window / (factor * power) < INT16_MAX - 1)
                return factor * power;
}

void last_seen_start(struct last_seen *last_seen, int64_t window, uint64_t bucket_count,
                     bool has_checks)
{
    *last_seen = (struct last_seen){window, tick_for(window), (window - 1) / tick_for(window) + 1,
                                    bucket_count, .front = FRONT_START};
    last_seen->buckets = memory_pages(bucket_count * sizeof *last_seen->buckets);
    if (has_checks)
        last_seen->checks =
            memory_pages(bucket_count * LAST_SEEN_CELLS * sizeof *last_seen->checks);
}

ALWAYS_INLINE size_t bucket_of(const struct last_seen *last_seen, uint64_t hash, int choice)
{
    return hash_scale(choice ? hash_quickly(hash) : hash, last_seen->bucket_count);
}

void last_seen_prefetch(const struct last_seen *last_seen, uint64_t hash)
{
    __builtin_prefetch(&last_seen->buckets[bucket_of(last_seen, hash, 0)]);
    __builtin_prefetch(&last_seen->buckets[bucket_of(last_seen, hash, 1)]);
}

/* A first row has no front before it, and stands in for one. */
static int64_t believed_time(const struct last_seen *last_seen)
{
    return last_seen->front.time != INT64_MIN ? last_seen->front.time : last_seen->front.previous;
}

/* Brings the bucket up to `now`. Returns its free cells, and sets a bit for each that has the
 * print. */
ALWAYS_INLINE int age(struct last_seen_bucket *bucket, int64_t now, uint16_t print,
                      unsigned *matches)
{
    uint64_t elapsed = (uint64_t)now - (uint64_t)bucket->clock;
    uint16_t loss = elapsed < UINT16_MAX ? (uint16_t)elapsed : UINT16_MAX;
    uint16_t free = 0;
    uint16_t found = 0;
    bucket->clock = now;
    for (int i = 0; i < LAST_SEEN_CELLS; i++) {
        uint16_t life =
            (uint16_t)(bucket->lives[i] - (bucket->lives[i] < loss ? bucket->lives[i] : loss));
        bucket->lives[i] = life;
        free = (uint16_t)(free + !life);
        found |= (uint16_t)(-(bucket->prints[i] == print && life) & 1 << i);
    }
    *matches = found;
    return free;
}

/* Gives the key `life` unless it has more, and returns what it had. */
static uint16_t renew(struct last_seen *last_seen, uint64_t hash, int64_t now, uint16_t life)
{
    uint32_t check = (uint32_t)(hash >> 16);
    size_t roomier = 0;
    for (int choice = 0, most_free = -1; choice < 2; choice++) {
        size_t at = bucket_of(last_seen, hash, choice);
        struct last_seen_bucket *bucket = &last_seen->buckets[at];
        unsigned matches;
        int free = age(bucket, now, (uint16_t)hash, &matches);
        for (; matches; matches &= matches - 1) {
            size_t cell = (size_t)__builtin_ctz(matches);
            uint16_t had = bucket->lives[cell];
            if (last_seen->checks && last_seen->checks[at * LAST_SEEN_CELLS + cell] != check)
                continue;
            bucket->lives[cell] = life > had ? life : had;
            return had;
        }
        roomier = free > most_free ? at : roomier;
        most_free = free > most_free ? free : most_free;
    }
    struct last_seen_bucket *bucket = &last_seen->buckets[roomier];
    uint32_t shortest = UINT32_MAX;
    for (uint32_t i = 0; i < LAST_SEEN_CELLS; i++)
        shortest = ((uint32_t)bucket->lives[i] << 4 | i) < shortest
                       ? (uint32_t)bucket->lives[i] << 4 | i
                       : shortest;
    size_t cell = shortest % 16;
    if (!life)
        return 0;
    last_seen->forgotten += bucket->lives[cell] > 0;
    bucket->lives[cell] = life;
    bucket->prints[cell] = (uint16_t)hash;
    if (last_seen->checks)
        last_seen->checks[roomier * LAST_SEEN_CELLS + cell] = check;
    return 0;
}

static int64_t ticks_in(const struct last_seen *last_seen, int64_t time)
{
    return time_round_down(time, last_seen->tick) / last_seen->tick;
}

static void set_row_time(struct last_seen *last_seen, int64_t time)
{
    int64_t now = believed_time(last_seen);
    last_seen->now = ticks_in(last_seen, now);
    last_seen->lead = (time == now ? last_seen->now : ticks_in(last_seen, time)) - last_seen->now;
    int64_t life = last_seen->lead + last_seen->window_ticks;
    last_seen->has_leapt = time - now > last_seen->window || last_seen->front.time == INT64_MIN;
    last_seen->life = last_seen->has_leapt || life < 0 ? 0 : (uint16_t)life;
}

/* A leap that the next row does not bear out counts as a sighting at the front. */
void last_seen_move(struct last_seen *last_seen, int64_t time)
{
    int64_t leap = last_seen->front.previous;
    if (time == leap && time == last_seen->front.time && !last_seen->waiting.count &&
        last_seen->life)
        return;
    front_see(&last_seen->front, time);
    if (last_seen->waiting.count) {
        set_row_time(last_seen, leap - believed_time(last_seen) > last_seen->window
                                    ? believed_time(last_seen)
                                    : leap);
        ARRAY_EACH (hash, &last_seen->waiting)
            renew(last_seen, *hash, last_seen->now, last_seen->life);
        last_seen->waiting.count = 0;
    }
    set_row_time(last_seen, time);
    last_seen->late += !last_seen->life && !last_seen->has_leapt;
}

bool last_seen_see(struct last_seen *last_seen, uint64_t hash)
{
    uint16_t had = renew(last_seen, hash, last_seen->now, last_seen->life);
    if (last_seen->has_leapt) {
        ARRAY_EACH (earlier, &last_seen->waiting)
            if (*earlier == hash)
                return true;
        array_add(&last_seen->waiting, hash);
    }
    return had && had > last_seen->lead;
}

void last_seen_free(struct last_seen *last_seen)
{
    memory_free_pages(last_seen->buckets, last_seen->bucket_count * sizeof *last_seen->buckets);
    memory_free_pages(last_seen->checks,
                      last_seen->bucket_count * LAST_SEEN_CELLS * sizeof *last_seen->checks);
    array_free(&last_seen->waiting);
}
