/* Time. Every time and duration in the project is an int64_t of microseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

constexpr int64_t MILLISECOND = 1000;
constexpr int64_t SECOND = 1000000;
constexpr int64_t DAY = 86400 * SECOND;
constexpr int64_t NEVER = INT64_MAX;

/* No time or duration is further from 0 (some 31,000 years), so sums of a few cannot overflow. */
constexpr int64_t TIME_LIMIT = 1000000000000 * SECOND;

static inline int64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

/* A clock that setting the date does not move. Deadlines are on this one. */
static inline int64_t clock_steady(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

static inline struct timespec clock_timespec(int64_t duration)
{
    return (struct timespec){duration / SECOND, duration % SECOND * 1000};
}

/* The last multiple of `step` at or before `time`, which may be negative. */
static inline int64_t time_round_down(int64_t time, int64_t step)
{
    int64_t rest = time % step;
    return time - (rest < 0 ? rest + step : rest);
}

static inline double time_in_seconds(int64_t time)
{
    return (double)time / (double)SECOND;
}

/* The time of a row, from 0. Multiplying first keeps whole rates exact, and the nudge does so for
 * decimal ones. */
static inline int64_t time_at_rate(double row, double rate)
{
    return (int64_t)(row * (double)SECOND / rate * (1 + 0x1p-51));
}
