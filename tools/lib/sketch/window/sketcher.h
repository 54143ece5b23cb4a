/* A sliding window with the buffers that feed it, and its options. */
#pragma once

#include "base/io/options.h"
#include "sketch/window/row_buffers.h"
#include "sketch/window/slide_clock.h"

struct sketcher_settings {
    struct pacing pacing;
    uint64_t most_servers, heavy_clients, memory;
};

/* The slide is left at 0, because its default depends on the source. */
#define SKETCHER_DEFAULTS                                                                          \
    {.pacing.window = 60 * SECOND, .most_servers = 10000, .heavy_clients = 512}

/* clang-format off */
#define SKETCHER_OPTIONS(settings)                                                                 \
    {"window", "DURATION", "how far back a snapshot looks (60)",                                   \
     OPTION_DURATION, &(settings).pacing.window, 0.001, 1e10},                                     \
    {"slide", "DURATION", "how far the window moves between snapshots (1)",                        \
     OPTION_DURATION, &(settings).pacing.slide, 0.001, 1e10},                                      \
    SKETCHER_LIMIT_OPTIONS(settings)

#define SKETCHER_LIMIT_OPTIONS(settings)                                                           \
    {"max-servers", "N", "refuse a window with more servers than this (10000)",                    \
     OPTION_COUNT, &(settings).most_servers, 1, 1e7},                                              \
    {"heavy", "N", "how many of the heaviest clients to count one by one (512)",                   \
     OPTION_COUNT, &(settings).heavy_clients, 0, SHAPE_MOST_HEAVY},                                \
    {"memory", "SIZE", "refuse to use more than this (3/4 of the machine's)",                      \
     OPTION_SIZE, &(settings).memory, .reach = OPTION_ONE_HOST}
/* clang-format on */

/* With no shape the counts are exact. */
struct row_buffers sketcher_create(const struct sketcher_settings *settings,
                                   const struct shape *shape);

bool sketcher_add(struct row_buffers *buffers, const struct row_run *rows);

/* Brings the window up to the slide that has just closed. */
bool sketcher_close_slide(struct row_buffers *buffers, const struct slide_clock *slides);

void sketcher_free(struct row_buffers *buffers);
