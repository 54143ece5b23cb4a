/* Weighs each pair that a search turns up against the query, and keeps the score. */
#pragma once

#include "sketch/countmin/estimate.h"
#include "sketch/pairs/findings.h"
#include "sketch/pairs/groups.h"
#include "sketch/pairs/quantiles.h"

struct measured_pair {
    struct member *x, *y;
    uint64_t similarity;
    uint64_t at_most; /* the textbook estimate */
    double noise;
    double unexplained; /* the part of the similarity that no known count accounts for */
};

struct threshold {
    struct pair_query query;
    struct roster *roster;
    struct groups *groups;

    /* No pair whose textbook estimate is under this can change the counts or the list. */
    double floor;

    struct member *faintest; /* of the least norm, once that has been needed */

    uint64_t pairs, at_most, strongest;
    double noise_squares, noise_count;
    double worst_doubt; /* noise over threshold, among pairs that noise could carry across it */
    struct quantiles *quantiles; /* Null without a list */
    struct measured_pair *kept;  /* for the list: up to twice as many as it needs */
    size_t kept_count, kept_capacity;
    uint64_t least_kept; /* a weaker pair cannot make the list */
};

/* Forgets the last snapshot. */
void threshold_start(struct threshold *judge);

/* Whether a pair whose textbook estimate is at most `bound` could still matter. */
bool threshold_could_matter(struct threshold *judge, struct member *x, struct member *y,
                            uint64_t bound);

/* A textbook estimate under which no pair with `x` can matter. At least 1. */
uint64_t threshold_least_for(struct threshold *judge, struct member *x);

/* Whether a pair whose similarity is known exactly still needs its textbook estimate. */
bool threshold_needs_textbook(struct threshold *judge, struct member *x, struct member *y,
                              uint64_t similarity);

/* Counts and lists the pair as it deserves. */
void threshold_pair(struct threshold *judge, const struct measured_pair *pair);

/* Enters an estimate in the quantiles and the noise level, standing for `weight` pairs. */
void threshold_survey(struct threshold *judge, const struct measured_pair *pair, uint64_t weight);

/* Sorts the kept pairs, the strongest first, and drops those past the list's length. */
void threshold_trim(struct threshold *judge);

/* Puts the known part and the estimated rest of a similarity together. */
struct measured_pair threshold_measure(const struct threshold *judge, struct member *x,
                                       struct member *y, uint64_t at_most, uint64_t known,
                                       struct estimate rest);
