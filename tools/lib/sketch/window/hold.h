/* Keeps the counts that a window holds within its budget, by thinning the sample in its panes.
 *
 * The panes that brought the load are thinned first. Calm ones then stay whole, and the window is
 * exact again as soon as the load has left it. */
#pragma once

#include "sketch/window/pane.h"

constexpr uint64_t HOLD_USUAL = 2'100'000;
constexpr uint64_t HOLD_ALL = UINT64_MAX;

/* A count that is in several panes is held once in each, and the budget is this much larger for
 * that. */
constexpr uint64_t HOLD_REPEATS = 4;

struct pane_span {
    struct pane *items;
    size_t count;
};

/* Thins panes until they fit. If `closing`, their slide is. Says whether any closed one changed. */
bool hold_enforce(uint64_t hold, struct pane_span panes, struct pane_context *context,
                  bool closing);

/* Whether combining the counts would leave nearly as many. It is far quicker than trying. */
bool hold_has_few_repeats(struct pane *pane);

/* How many counts the panes may hold before hold_enforce is called again in mid-slide. */
uint64_t hold_next_review(uint64_t hold, struct pane_span panes);
