/* Regular expressions, by PCRE2, with a limit on their work for each line. */
#pragma once

#include "base/containers/names.h"

struct pattern {
    void *code;
    struct names groups; /* group n is number n - 1 */
};

/* Compiles the expression, or finds it compiled. It lasts as long as the program. Null on failure.
 * It is for one thread at a time. */
[[nodiscard]] const struct pattern *pattern_get(struct slice expression);

/* Turns it into machine code, which takes as long as a thousand matches. */
void pattern_hasten(const struct pattern *pattern);

/* One thread's working memory. A zeroed one may be used. */
struct matcher {
    void *data, *context;
    const size_t *offsets;
    const char *text;
    int groups_set;
};

enum match { MATCH_NO, MATCH_YES, MATCH_GAVE_UP };

/* Giving up leaves the reason in error_message(). */
enum match pattern_match(const struct pattern *pattern, struct matcher *matcher, struct slice text);

/* After a match: a group's text, whose data is null if it took no part. Group 0 is the whole. */
static inline struct slice matcher_group(const struct matcher *matcher, int group)
{
    const size_t *offsets = matcher->offsets + 2 * group;
    if (group >= matcher->groups_set || offsets[0] == SIZE_MAX)
        return (struct slice){};
    return (struct slice){matcher->text + offsets[0], offsets[1] - offsets[0]};
}

void matcher_free(struct matcher *matcher);
