#include "wall_clock.h"

#include "base/clock.h"

struct wall_clock {
    struct source source;
    struct source *inner;
    int64_t offset;
    const struct batch *waiting;
    struct batch tick;
};

/* Rows follow a tick, because only ticks close the slides that have nothing in them. */
static enum step next_batch(struct source *source, const struct batch **batch)
{
    struct wall_clock *clock = (struct wall_clock *)source;
    if (clock->waiting) {
        struct batch *rows = (struct batch *)clock->waiting; /* ours until the next is asked for */
        rows->has_times = false;
        rows->time = clock->tick.time;
        *batch = rows;
        clock->waiting = nullptr;
        return STEP_READY;
    }
    enum step step = clock->inner->next(clock->inner, batch);
    source->bad = clock->inner->bad;
    clock->waiting = step == STEP_READY && (*batch)->count ? *batch : nullptr;
    clock->tick.time = clock_steady() + clock->offset;
    *batch = &clock->tick;
    return step;
}

static void close_clock(struct source *source)
{
    struct wall_clock *clock = (struct wall_clock *)source;
    clock->inner->close(clock->inner);
    memory_free(clock);
}

struct source *wall_clock_open(struct source *inner, int64_t *offset)
{
    struct wall_clock *clock = memory_zeroed(1, sizeof *clock);
    clock->source = (struct source){STREAM_CALENDAR, inner->text_clients, .next = next_batch,
                                    .close = close_clock};
    clock->inner = inner;
    *offset = clock->offset = clock_read(CLOCK_REALTIME) - clock_steady();
    return &clock->source;
}
