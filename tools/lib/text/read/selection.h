/* Which rows the user wants, and which clients count as one. */
#pragma once

#include "text/format/read_options.h"
#include "text/scan/address.h"
#include "text/scan/pattern.h"

struct network {
    struct address address;
    unsigned bits;
};

/* One --where. It holds if any value matches, or if `negated` none. */
struct condition {
    enum role role; /* or ROLE_COUNT for any other field */
    bool negated;
    const struct pattern *pattern;
    struct names texts;
    ARRAY(struct network) networks;
};

struct selection {
    struct condition conditions[MOST_CONDITIONS];
    size_t condition_count;
    int64_t since, until;
    unsigned ipv4_bits, ipv6_bits;
};

/* Fills a zeroed selection, or exits for misuse. */
void selection_parse(struct selection *selection, const struct read_options *reading);

/* Fails if --since or --until is a small number, such as a year, which would be seconds in 1970. */
[[nodiscard]] bool selection_suits_dates(const struct read_options *reading);

static inline bool selection_takes_time(const struct selection *selection, int64_t time)
{
    return time >= selection->since && time < selection->until;
}

/* MATCH_YES if the condition holds of a field's text. */
enum match condition_test(const struct condition *condition, struct matcher *matcher,
                          struct slice text);

/* For a condition with no pattern. */
bool condition_takes_client(const struct condition *condition, const struct batch *batch,
                            size_t row);

/* Gives the first address of the client's network. */
void selection_widen(const struct selection *selection, struct address *address);

/* The same for every row, whose clients must be addresses. */
void selection_widen_all(const struct selection *selection, struct batch *batch);

void selection_free(struct selection *selection);
