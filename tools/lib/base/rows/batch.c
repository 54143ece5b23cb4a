#include "base/rows/batch.h"

const char *const stream_clock_names[STREAM_CLOCK_COUNT] = {"none", "arrival", "trace", "calendar"};

enum stream_clock stream_clock_named(struct slice name)
{
    enum stream_clock clock = 0;
    while (clock < STREAM_CLOCK_COUNT && !slice_is(name, stream_clock_names[clock]))
        clock++;
    return clock;
}
