/* Counts the pairs that are over the threshold, and how far that count may be from the truth. */
#pragma once

#include "sketch/countmin/estimate.h"
#include "sketch/pairs/findings.h"

/* The root of the sum of a server's squared counts. */
struct norm {
    double value;
    double low, high; /* all but certain bounds */
    double least;     /* the bound that at_most goes by */
};

/* Whether a pair meets a condition by its estimate, and by either of its bounds. */
struct verdict {
    bool met, surely, possibly;
};

constexpr struct verdict VERDICT_MET = {true, true, true};

struct threshold {
    struct pair_query query;
    double floor;             /* no pair under this is over the threshold */
    ARRAY(struct norm) norms; /* by server; only for cosines */

    struct score {
        uint64_t pairs, at_most;
        uint64_t too_many, too_few;     /* pairs whose bounds reach the other side */
        double unseen, unseen_variance; /* pairs that the sample has missed */
        double noise_squares, noise_count;
    } score;
};

static inline void threshold_clear(struct threshold *threshold)
{
    threshold->score = (struct score){};
}

/* Something that is expected this often is missed in one run of 200. */
constexpr double SELDOM_MISSED = 5.3;

struct threshold threshold_for(const struct pair_query *query);

/* The similarity from which a pair may be over the threshold. */
double threshold_least(const struct threshold *threshold, uint32_t x, uint32_t y);

/* A sum over clients, from its `certain` part and from the terms that were `seen` in a sample. */
struct estimate threshold_scale_up(double certain, double seen, double squares, double rate);

/* Counts the pair, and says whether it is over the threshold. */
bool threshold_count(struct threshold *threshold, uint32_t x, uint32_t y,
                     struct estimate similarity, struct verdict overlap);

/* Allows for pairs like this one, which the sample could as well have missed. */
void threshold_note_sample(struct threshold *threshold, uint32_t x, uint32_t y, double certain,
                           double seen, double squares, double rate);

/* After all pairs. `rate` is 0 unless they were found through a sample, which is known to have
 * missed no more than `most_unseen` of them. */
uint64_t threshold_unsure(const struct threshold *threshold, double rate, double most_unseen);
