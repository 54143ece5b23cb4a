/* The window's clock: decides from the times of rows when slides close, and which rows are late.
 *
 * Slides end on multiples of their length. The one that ends at T covers T - window <= t < T. */
#pragma once

#include "base/rows/batch.h"

/* As the length of a window: one report, on the whole input. */
constexpr int64_t WINDOW_ALL = TIME_LIMIT;

struct pacing {
    enum stream_clock clock;
    int64_t window, slide;
    bool merged; /* from live exports, of which some may go missing */
};

static inline bool pacing_is_one_window(const struct pacing *pacing)
{
    return pacing->clock == STREAM_UNTIMED || pacing->window == WINDOW_ALL;
}

enum slide_place : uint64_t {
    SLIDE_USUAL,
    SLIDE_FINAL, /* the end of input closed it */
    /* One more, after a replay that ended on an odd slide. Reports usually come every second slide,
     * and the last one then falls in step too. */
    SLIDE_EXTRA,
};

/* A slide that has closed. */
struct slide {
    int64_t time;
    uint64_t updates;  /* rows so far */
    uint64_t late;     /* those of them that came after their time had left the window */
    int64_t lateness;  /* how long they would have had to be waited for */
    uint64_t left_out; /* rows so far whose servers were too many */
    enum slide_place place;
};

/* Rows `first` to `end` - 1, which all belong in one pane. A pane is a slide, known by its end. */
struct row_run {
    const struct batch *batch;
    uint32_t first, end;
    int64_t pane;
    int64_t gone; /* panes up to this one have left the window */
};

/* Set the first three fields in a zeroed clock to start. */
struct slide_clock {
    struct pacing pacing;
    int64_t lateness; /* that the source already allows */
    bool forgetful;   /* nothing is kept past its slide, as in an export */

    struct row_run rows; /* after SLIDE_ROWS */
    struct slide closed; /* after SLIDE_CLOSED */
    int64_t span;        /* of the input so far, if that is one window and has times */

    const struct batch *batch;
    uint32_t next_row;
    bool started, ending;
    struct slide open;
    int64_t busy_until; /* slides that end before this have rows in their window */
};

enum slide_event { SLIDE_NEEDS_BATCH, SLIDE_ROWS, SLIDE_CLOSED };

/* Sets the window and the slide where they are 0. `every` is the time between reports, or 0, and a
 * slide that is chosen here is a multiple of `unit`. */
void pacing_fill_in(struct pacing *pacing, int64_t every, int64_t unit);

/* The time between reports: `every`, or if that is 0 two seconds, rounded up to whole slides. */
static inline int64_t pacing_interval(const struct pacing *pacing, int64_t every)
{
    return every ? every : time_round_down(2 * SECOND - 1, pacing->slide) + pacing->slide;
}

/* Fails unless the window is a whole number of slides. */
[[nodiscard]] bool pacing_check(const struct pacing *pacing);

static inline struct slide_clock slide_clock_for(const struct pacing *pacing,
                                                 const struct source *source)
{
    struct slide_clock slides = {*pacing, source->lateness};
    slides.pacing.clock = source->clock;
    return slides;
}

/* Gives the clock a batch, which must last until it needs another, or null for the end of input. */
void slide_clock_offer(struct slide_clock *slides, const struct batch *batch);

/* Offers the source's next batch, or its end. A source with nothing in it is a failure. */
[[nodiscard]] enum step slide_clock_read(struct slide_clock *slides, struct source *source);

/* Yields the batch's rows, and between them the slides that they or the batch's time leave behind.
 * In a replay, where only rows move time on, slides whose window is empty are passed over. */
enum slide_event slide_clock_next(struct slide_clock *slides);

/* Whether late rows are news: the first, many more than the *named so far, or any more at the end.
 * If so, updates *named, and puts in error_message() how many there are and what `program` (a name
 * and a space, or nothing) must be given to keep them. */
[[nodiscard]] bool slide_clock_late_is_news(const struct slide *slide, bool at_end, uint64_t *named,
                                            const char *program);
