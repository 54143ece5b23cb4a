/* Runs a source of requests through a sliding window, and calls back after each slide. */
#pragma once

#include "base/io/options.h"
#include "sketch/window/slide_clock.h"
#include "sketch/window/window.h"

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
     OPTION_SIZE, &(settings).memory}
/* clang-format on */

struct sketcher_client {
    void *context;
    /* `final` marks the slide that the end of input closes, which one more may follow. False stops
     * the sketcher. */
    bool (*slide)(void *context, const struct slide *slide, struct window *window, bool final);
};

/* Runs to the end of the source. With no shape the counts are exact. */
bool sketcher_run(const struct sketcher_settings *settings, const struct shape *shape,
                  struct source *source, const struct sketcher_client *client);
