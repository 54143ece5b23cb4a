/* The window's clock: decides from the times of rows when slides close, and which rows are late.
 *
 * Slides end on multiples of their length. The one that ends at T covers T - window <= t < T. */
#pragma once

#include "base/rows/batch.h"

struct pacing {
    enum stream_clock clock;
    int64_t window, slide;
    bool merged; /* from live exports, of which some may go missing */
};

/* A slide that has closed. */
struct slide {
    int64_t time;
    uint64_t updates; /* rows so far */
    uint64_t late;    /* those of them that came after their time had left the window */
    int64_t lateness; /* how long they would have had to be waited for */
};

/* What a slide clock drives. Panes are slides, known by their ends. False stops the clock. */
struct slide_clock_client {
    void *context;
    /* Takes rows `first` to `end` - 1, which all belong in `pane`. */
    bool (*add)(void *context, const struct batch *batch, uint32_t first, uint32_t end,
                int64_t pane);
    /* Takes out the panes up to and including `pane`, and says whether any row is left. */
    bool (*expire)(void *context, int64_t pane, bool *holds_rows);
    bool (*close)(void *context, const struct slide *slide);
};

struct slide_clock {
    struct pacing pacing;
    struct slide_clock_client client;
    bool started;
    struct slide open;
    int64_t lateness; /* that the source already allows */
};

/* Fails unless the window is a whole number of slides. */
bool pacing_check(const struct pacing *pacing);

/* Passes the rows on and closes the slides that they, or the batch's time, leave behind. In a
 * replay, where only rows move time on, slides whose window is empty are passed over. */
bool slide_clock_take(struct slide_clock *slides, const struct batch *batch);

/* Closes the open slide, if the stream ever began. */
bool slide_clock_finish(struct slide_clock *slides);

/* After the finish of a replay that ended on an odd slide, closes one more unless its window would
 * be empty. Reports usually come every second slide, and the last one then falls in step too. */
bool slide_clock_run_on(struct slide_clock *slides);

/* Whether late rows are news: the first, many more than the *named so far, or any more at the end.
 * If so, updates *named, and puts in error_message() how many there are and what `program` (a name
 * and a space, or nothing) must be given to keep them. */
bool slide_clock_late_is_news(const struct slide *slide, bool at_end, uint64_t *named,
                              const char *program);
