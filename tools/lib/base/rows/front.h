/* The one policy for when a stream's time moves on. The front is the latest time that a stream is
 * believed to have reached, and windows go by that. cms(7) states the policy for users.
 *
 * - A row moves the front by a small step, or to the present, on its own word.
 * - A longer leap needs a second witness: the next row, or among sites, most of them.
 * - Silence moves it only on a live stream, and only for as long as we were listening. */
#pragma once

#include "base/clock.h"

#include <stdlib.h>

constexpr int64_t FRONT_STEP = SECOND;

/* Silence counts from this long after the last row, for loggers that buffer. */
constexpr int64_t FRONT_SILENCE = SECOND;

struct front {
    int64_t time, previous; /* the second is that of the last row */
    int64_t wall_time;      /* for the caller to keep up, if rows come as they happen */
};

constexpr struct front FRONT_START = {INT64_MIN, INT64_MIN, INT64_MIN};

/* Whether a stream at this time is live. It allows for logs in local time. */
static inline bool front_is_live(int64_t time, int64_t wall_time)
{
    constexpr int64_t widest_zone = 15 * DAY / 24;
    return time >= wall_time - widest_zone && time <= wall_time + widest_zone;
}

static inline void front_advance(struct front *front, int64_t time)
{
    front->time = time > front->time ? time : front->time;
}

static inline void front_see(struct front *front, int64_t time)
{
    front_advance(front, time < front->previous ? time : front->previous);
    bool is_present =
        time - FRONT_STEP <= front->wall_time && time + 60 * SECOND > front->wall_time;
    if (is_present || time - FRONT_STEP <= front->time)
        front_advance(front, time);
    front->previous = time;
}

/* Whether sites that are ahead of the wall clock may take the front there. One that is in step
 * holds them back, and those that have not been heard from may yet be. */
static inline bool front_follows_sites(size_t ahead, size_t in_step, size_t unheard)
{
    return !in_step && ahead > unheard;
}
