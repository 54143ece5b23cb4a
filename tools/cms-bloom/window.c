#include "window.h"

#include "base/program.h"
#include "store.h"
#include "window_file.h"

#include <inttypes.h>
#include <unistd.h>

constexpr uint64_t USUAL_CAPACITY = 3'000'000;

static struct last_seen last_seen;
static int64_t origin; /* of rows at a rate, which go on from those that were saved */

bool window_open(const struct settings *settings, const char *path, uint64_t *seed)
{
    const struct bloom_parameters *sizing = &settings->sizing;
    uint64_t buckets = last_seen_buckets_for(sizing->capacity ? sizing->capacity : USUAL_CAPACITY);
    bool has_checks = sizing->error > 0 && last_seen_needs_checks(sizing->error);
    *seed = sizing->seed == SEED_UNSET ? 1 : sizing->seed;
    if (path)
        store_lock(path);
    if (!path || access(path, F_OK) != 0) {
        last_seen_start(&last_seen, settings->window, buckets, has_checks);
        return false;
    }
    program_check(window_file_load(path, &last_seen, seed));
    const char *differing = last_seen.window != settings->window                    ? "--window"
                            : sizing->capacity && buckets != last_seen.bucket_count ? "--capacity"
                            : has_checks && !last_seen.checks                       ? "--error"
                            : sizing->seed != SEED_UNSET && sizing->seed != *seed   ? "--seed"
                                                                                    : nullptr;
    if (differing)
        program_fail("%s does not match the options given: it has another %s", path, differing);
    if (settings->rate > 0 && last_seen.front.previous != INT64_MIN)
        origin = last_seen.front.previous + time_at_rate(1, settings->rate);
    return true;
}

void window_add(const struct settings *settings, const struct key_reader *feed, bool *found)
{
    constexpr size_t AHEAD = 12;
    constexpr uint64_t BY_CHANCE = 8; /* for each 65,536 buckets, in a table that is only full */
    static uint64_t rows;
    static bool warned;
    bool has_times = key_reader_has_times(feed);
    if (feed->reader.files.stored && !has_times && settings->rate == 0)
        program_misuse("%s has no times for --window to go by: give --time or --rate",
                       feed->reader.text.input.name);
    int64_t now = clock_read(CLOCK_REALTIME);
    last_seen.front.wall_time = feed->reader.files.stored ? INT64_MIN : now;
    for (size_t record = 0; record < feed->record_count; record++) {
        last_seen_move(&last_seen, settings->rate > 0
                                       ? origin + time_at_rate((double)rows++, settings->rate)
                                   : has_times ? feed->times[record]
                                               : now);
        for (size_t key = key_reader_first_key(feed, record); key < feed->key_ends[record]; key++) {
            if (key + AHEAD < feed->hashes.count)
                last_seen_prefetch(&last_seen, feed->hashes.items[key + AHEAD]);
            found[key] = last_seen_see(&last_seen, feed->hashes.items[key]);
        }
    }
    if (!warned && last_seen.forgotten > (BY_CHANCE * last_seen.bucket_count >> 16)) {
        warned = true;
        program_warn("the window is overfull, so keys are forgotten early and repeats may pass: "
                     "raise --capacity");
    }
}

void window_save(const char *path, uint64_t seed)
{
    program_check(window_file_save(path, &last_seen, seed));
}

void window_report(void)
{
    if (last_seen.late)
        program_warn("%" PRIu64 " row%s came more than a window late, and may have passed though "
                     "seen before: put the input in order of time",
                     last_seen.late, last_seen.late == 1 ? "" : "s");
}
