#include "survey.h"

#include <math.h>

/* Enough for a heat map of 200 servers that all share something. */
constexpr uint64_t MOST_PAIRS = 20000;
constexpr uint64_t DETAILED = 12;

struct pair_query survey_first_query(void)
{
    return (struct pair_query){PAIRS_NO_TAU, .list = MOST_PAIRS, .reach = 2, .detailed = DETAILED};
}

double survey_rounded(double tau)
{
    double unit = pow(10, floor(log10(tau)));
    return floor(tau / unit) * unit;
}

/* A tenth of the strongest pair, or lower if there is a cliff further down. */
static double choose_tau(struct survey *survey, size_t count)
{
    constexpr double cliff = 3;
    constexpr double slack = 10; /* among small numbers, a ratio says little */
    double above = count ? (double)pairs_similarity(survey->finder, 0) : 0;
    double tau = fmax(above / 10, 1);
    for (size_t i = 1; i < count; i++) {
        double below = (double)pairs_similarity(survey->finder, i);
        if (above + slack >= cliff * (below + slack))
            tau = fmin(tau, above);
        above = below;
    }
    return survey_rounded(tau);
}

static void watch_first(struct survey *survey, const struct top_clients *clients)
{
    if (clients->count)
        activity_watch(&survey->activity, clients->clients[0].key);
}

bool survey_make(struct survey *survey, int64_t span)
{
    struct findings *findings = &survey->findings;
    survey->query = survey_first_query();
    *findings = *pairs_find(survey->finder);
    survey->query.tau = choose_tau(survey, findings->listed_count);
    if (findings->listed_count == MOST_PAIRS) /* or its groups would be cut short */
        survey->query.tau =
            fmax(survey->query.tau, (double)pairs_similarity(survey->finder, MOST_PAIRS - 1) + 1);
    *findings = *pairs_group_listed(survey->finder, survey->query.tau);

    findings->wide_count = findings->wide_count < DETAILED ? findings->wide_count : DETAILED;
    for (size_t i = 0; i < findings->wide_count; i++)
        activity_watch(&survey->activity, findings->wide[i].key);
    for (size_t i = 0; i < findings->group_count && i < SURVEY_GROUPS; i++)
        watch_first(survey, &findings->groups[i].top_clients);
    for (size_t i = 0; i < findings->listed_count && i < SURVEY_PAIRS; i++)
        watch_first(survey, (struct top_clients[]){pairs_listed(survey->finder, i).top_clients});
    if (!span)
        return true;
    if (!activity_count(&survey->activity, survey->slide.time - span, span))
        return false;
    static struct wide_client timed[DETAILED];
    for (size_t i = 0; i < findings->wide_count; i++) {
        const struct activity *activity = activity_of(&survey->activity, findings->wide[i].key);
        timed[i] = (struct wide_client){findings->wide[i].key,
                                        findings->wide[i].label,
                                        findings->wide[i].servers,
                                        activity->requests,
                                        true,
                                        activity->first,
                                        activity->last};
    }
    findings->wide = timed;
    return true;
}
