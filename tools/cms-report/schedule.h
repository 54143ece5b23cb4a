/* Picks, out of the result for every slide, those to report. It goes by stream time alone. */
#pragma once

#include "report.h"
#include "wire/results_reader.h"

struct schedule {
    struct results_reader results;
    int64_t every;
    bool with_gaps; /* also report, once, that a replay's window has emptied */

    bool started, done;
    int64_t origin, due;
    int64_t last_busy; /* the last slide that brought a row */
    uint64_t rows;
    struct slide_line line, held; /* the latest, and the last before the end */
    struct slice fields;
    struct buffer held_fields, held_missing;
    bool line_waits, held_is_unreported;
};

/* Reads the header. `every` may be 0 for the default. Exits on misuse. */
bool schedule_open(struct schedule *schedule, const char *path, int64_t every);

/* Reads on to the next report, or returns STEP_IDLE once `deadline` has passed. */
[[nodiscard]] enum step schedule_next(struct schedule *schedule, struct report *report,
                                      int64_t deadline);

/* Fails if a pair in the last report could not be read. */
bool schedule_close(struct schedule *schedule);
