/* What stands out in a whole input, with no threshold from the user. */
#pragma once

#include "activity.h"
#include "sketch/pairs/pairs.h"

constexpr size_t SURVEY_PAIRS = 8;
constexpr size_t SURVEY_GROUPS = 4;
constexpr size_t SURVEY_CLIENTS = 10;

struct survey {
    struct pair_query query; /* with a tau that parts the strong pairs from the rest */
    struct pair_finder *finder;
    struct findings findings; /* the groups are at that tau, and the pairs are not limited by it */
    struct slide slide;
    struct activity_log
        activity; /* of the wide clients, and of those behind the pairs and groups */
};

/* For its finder, which then needs the whole window. Only the first pairs get their clients. */
struct pair_query survey_first_query(void);

/* `span` is 0 for an input that has no times. */
[[nodiscard]] bool survey_make(struct survey *survey, int64_t span);

/* Down to one digit and zeros. */
double survey_rounded(double tau);
