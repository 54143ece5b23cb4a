/* Every server's requests over the sliding window, as counts and sketches in panes.
 *
 * For each slide: window_add any number of times, window_close, read it, and window_move_on. */
#pragma once

#include "base/io/options.h"
#include "sketch/window/hold.h"
#include "sketch/window/slide_clock.h"

struct window_settings {
    struct pacing pacing;
    uint64_t most_servers, hold, memory;
    int64_t every; /* between reports, or 0 */
};

/* The pacing is left at 0, for pacing_fill_in. */
#define WINDOW_DEFAULTS {.most_servers = 10000, .hold = HOLD_USUAL}

/* clang-format off */
#define WINDOW_OPTIONS(settings)                                                                   \
    {"window", "DURATION|all", "how far back a snapshot looks (60)",                               \
     OPTION_DURATION, &(settings).pacing.window, 0.001, 1e10},                                     \
    {"slide", "DURATION", "how far the window moves (1; past 10m, a sixtieth of it)",              \
     OPTION_DURATION, &(settings).pacing.slide, 0.001, 1e10},                                      \
    {"every", "DURATION", "that of cms-report, so that the two defaults above suit it",            \
     OPTION_DURATION, &(settings).every, 0.001, 1e10, .reach = OPTION_BY_HAND},                    \
    WINDOW_LIMIT_OPTIONS(settings)

#define WINDOW_LIMIT_OPTIONS(settings)                                                             \
    {"max-servers", "N", "the most servers in one window (10000)",                                 \
     OPTION_COUNT, &(settings).most_servers, 1, 1e7},                                              \
    {"memory", "SIZE", "refuse to use more than this (3/4 of the machine's)",                      \
     OPTION_SIZE, &(settings).memory, .reach = OPTION_ONE_HOST}

#define WINDOW_HOLD_OPTION(settings)                                                               \
    {"hold", "N|all", "be exact up to this many counts by client and server (2100000)",            \
     OPTION_COUNT, &(settings).hold, 0, 1e9}
/* clang-format on */

/* Set the first three fields in a zeroed window to start. */
struct window {
    struct window_settings settings;
    struct pane_context context;
    bool is_only_published; /* and neither exported nor saved */
    bool must_go_on;        /* too many servers are then left out, and are not a failure */

    ARRAY(struct pane) panes;   /* oldest first, from `first_pane` */
    ARRAY(struct pane) leaving; /* those that have left since the last slide */
    size_t first_pane, open_panes;
    uint64_t rows, held, next_review;
    bool forgets; /* every pane once its slide is over */

    bool is_inexact; /* or it may be; if not, the next three are 0 */
    unsigned level;
    bool imported;
    struct omission omitted;
    int64_t next_fade;

    struct names servers;
    ARRAY(uint64_t) totals; /* by server */
    size_t present;         /* servers with requests */
    uint64_t left_out, left_out_named;
    ARRAY(uint32_t) numbers; /* 1 + our number for each server of the source, or 0 */
    uint32_t naming;

    /* What readers know. */
    bool was_read; /* if so, the open and leaving panes are all that has changed */
    uint32_t servers_named;
};

static inline struct pane_span window_panes(const struct window *window)
{
    return (struct pane_span){window->panes.items + window->first_pane,
                              window->panes.count - window->first_pane};
}

/* The last panes, among which are all the open ones. */
struct pane_span window_recent_panes(const struct window *window);

/* Fails past the limit on servers, or on one server's requests. */
[[nodiscard]] bool window_add(struct window *window, const struct row_run *rows);

/* Brings the window up to the slide that has just closed, and notes in it what was left out. */
[[nodiscard]] bool window_close(struct window *window, struct slide_clock *slides);

static inline bool window_has_changed(const struct window *window)
{
    return !window->was_read || window->open_panes || window->leaving.count;
}

/* Starts the next slide. Unless this one `was_read`, the next snapshot is a whole one. */
void window_move_on(struct window *window, bool was_read);

void window_free(struct window *window);
