/* Tries layouts on a sample of lines, and keeps the best one, or the best reason why none fits. */
#pragma once

#include "text/detect/known_layout.h"
#include "text/format/line_prefix.h"
#include "text/format/splitter.h"

/* Lines looked at, not counting blank ones and comments. */
constexpr int DETECT_SAMPLE = 64;

struct detected {
    struct layout layout;
    size_t header_line; /* SIZE_MAX if there is none; lines above it are a title */
    bool calendar;      /* its times count from 1970 */
    size_t decimals;    /* the most in a time that could be a spreadsheet's count of days */
    int64_t latest;     /* the time in the last line tried */
};

/* The further a line got, the more its fault says about what the user must change. */
enum reason_rank {
    REASON_NONE,
    REASON_SHAPE,
    REASON_NO_FIELD,
    REASON_TIME,
    REASON_CLIENT,
};

/* Added to the rank when the file names its own fields. */
constexpr int REASON_NAMED = 8;

struct layout_scores {
    const struct read_options *reading;
    const struct line_run *lines;
    size_t sample[DETECT_SAMPLE]; /* the lines that could be records */
    size_t sample_count;
    struct splitter splitter;
    bool prefixed; /* lines are being tried without their prefixes */

    struct detected best;
    size_t best_score;
    char reason[900];
    int reason_rank;
};

/* A line of the run, as it is being tried. */
static inline struct slice layout_score_line(struct layout_scores *scores, size_t line)
{
    struct slice text = line_run_get(scores->lines, line);
    return scores->prefixed ? line_prefix_strip(&scores->splitter.matcher, text, &(struct slice){})
                            : text;
}

/* Takes the sample from line `first` on. Returns the line after it. */
size_t layout_score_take_sample(struct layout_scores *scores, size_t first);

/* The number of lines that make sense under the candidate, read as `reading` asks. Notes in the
 * candidate whether its times are of the calendar. */
size_t layout_score(struct layout_scores *scores, const struct read_options *reading,
                    struct detected *candidate);

/* Keeps the candidate if it scores higher than any before, and says so. */
bool layout_score_enter(struct layout_scores *scores, struct detected candidate);

/* Keeps error_message() as the reason, unless one of a higher rank is known. */
void layout_score_explain(struct layout_scores *scores, int rank);

/* Whether `test` holds of the role's text in any line of the sample. */
bool layout_score_any(struct layout_scores *scores, const struct layout *layout, enum role role,
                      bool (*test)(struct slice text));
