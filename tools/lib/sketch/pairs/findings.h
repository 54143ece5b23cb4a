/* What is asked of a window, and what is found in it. */
#pragma once

#include "base/io/options.h"
#include "base/slice.h"

constexpr double PAIRS_NO_TAU = -1.0;

/* A pair is over the threshold if it reaches every part of it that is given. */
struct pair_query {
    double tau;        /* or PAIRS_NO_TAU */
    double cosine;     /* or 0 */
    uint64_t list;     /* how many of the strongest to name */
    bool textbook;     /* leave the collision noise in */
    uint64_t shared;   /* distinct clients in common, or 0 */
    double jaccard;    /* or 0 */
    uint64_t reach;    /* name the clients that are at this many servers, or 0 */
    uint64_t detailed; /* if not 0, later pairs in the list go without their clients */
};

/* clang-format off */
#define PAIR_OPTIONS(query)                                                                        \
    {"tau", "T", "count the pairs whose similarity is at least this",                              \
     OPTION_REAL, &(query).tau, 0, 2e19},                                                          \
    {"cosine", "C", "count the pairs whose cosine is at least this",                               \
     OPTION_REAL, &(query).cosine, 1e-6, 1},                                                       \
    {"shared", "N", "count the pairs that have at least this many clients in common",              \
     OPTION_COUNT, &(query).shared, 1, 4e9},                                                       \
    {"jaccard", "J", "count the pairs that have at least this part of their clients in common",    \
     OPTION_REAL, &(query).jaccard, 1e-6, 1},                                                      \
    {"reach", "N", "name the clients that reached at least this many servers",                     \
     OPTION_COUNT, &(query).reach, 2, 1e9},                                                        \
    {"list", "N|all", "name the N strongest pairs and their clients, and give quantiles",          \
     OPTION_COUNT, &(query).list, 1, 2e19}

#define PAIR_DETAIL_OPTION(query)                                                                  \
    {"detail", "N", "give the clients of only the first N pairs in the list",                      \
     OPTION_COUNT, &(query).detailed, 1, 2e19, .reach = OPTION_BY_HAND}
/* clang-format on */

#define PAIR_SIMILARITY_HELP                                                                       \
    "A pair's similarity sums, over clients, requests to one server times those to the other."

/* Fails if the query asks for nothing. */
bool pair_query_check(const struct pair_query *query);

constexpr int MOST_CONTRIBUTORS = 3;

/* The clients who contribute most to a similarity, the largest share first. */
struct top_clients {
    unsigned count;
    struct contributor {
        uint64_t key;
        struct slice label; /* as in client.h */
        double share;
    } clients[MOST_CONTRIBUTORS];
};

struct listed_pair {
    struct slice a, b;
    uint64_t similarity, at_most;
    double cosine;
    uint64_t shared; /* 0 if it is not known */
    double jaccard;
    struct top_clients top_clients;
};

/* A pair's figures, in the order in which every format gives them. */
struct pair_figure {
    const char *name;
    size_t offset;     /* in a listed_pair */
    bool is_fraction;  /* a double from 0 to 1, and not a uint64_t */
    bool needs_shared; /* unknown if that is */
};

static const struct pair_figure pair_figures[] = {
    {"similarity", offsetof(struct listed_pair, similarity)},
    {"at_most", offsetof(struct listed_pair, at_most)},
    {"cosine", offsetof(struct listed_pair, cosine), true},
    {"shared", offsetof(struct listed_pair, shared), .needs_shared = true},
    {"jaccard", offsetof(struct listed_pair, jaccard), true, true},
};

/* Servers connected by pairs over the threshold. */
struct group {
    uint32_t size;
    const struct slice *servers;
    struct top_clients top_clients; /* only with a list */
    uint64_t pairs;
};

struct wide_client {
    uint64_t key;
    struct slice label; /* as in client.h */
    uint64_t servers, requests;
    bool has_times;
    int64_t first, last; /* of its requests */
};

enum { QUANTILE_50, QUANTILE_90, QUANTILE_99, QUANTILE_100, QUANTILE_COUNT };

constexpr uint64_t UNSURE_UNKNOWN = UINT64_MAX;

/* Why a window's figures are estimates. */
enum doubt_cause { CAUSE_NONE, CAUSE_HOLD, CAUSE_EXPORT, CAUSE_COUNT };

struct findings {
    uint32_t servers;
    uint64_t pairs, at_most;
    uint64_t unsure; /* how far from `pairs` the true count may be, or UNSURE_UNKNOWN */
    enum doubt_cause cause;
    double noise; /* the typical error of the estimates that were worked out */

    uint64_t quantiles[QUANTILE_COUNT]; /* only with a list */
    size_t listed_count, group_count;
    const struct group *groups; /* the largest first */

    uint64_t reached;      /* clients that are known to have the reach */
    uint64_t reach_unsure; /* how many more may have it */
    size_t wide_count;
    const struct wide_client *wide; /* the widest first */
};

static inline bool pair_query_has_overlap(const struct pair_query *query)
{
    return query->shared || query->jaccard > 0;
}

static inline bool pair_query_has_threshold(const struct pair_query *query)
{
    return query->tau != PAIRS_NO_TAU || query->cosine > 0 || pair_query_has_overlap(query);
}

/* How many of `count` groups or clients to show. */
static inline size_t pair_query_shown(const struct pair_query *query, size_t count)
{
    return query->list && query->list < count ? query->list : count;
}
