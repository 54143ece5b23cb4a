/* Findings in words, safe for a terminal. */
#pragma once

#include "base/containers/buffer.h"
#include "sketch/pairs/findings.h"

void prose_client(struct buffer *out, uint64_t key, struct slice label);

/* 10.0.0.1 97%, 10.0.0.2 2% */
void prose_top_clients(struct buffer *out, const struct top_clients *top_clients);

/* 3 servers: a b c, naming no more than `most_names`, and then its clients. */
void prose_group(struct buffer *out, const struct group *group, uint32_t most_names);

/* 1,234,567 */
void prose_count(struct buffer *out, uint64_t count);

/* 1 pair, 2,000 pairs */
void prose_counted(struct buffer *out, uint64_t count, const char *noun);

/* 45 s, 17 min, 182 days: rounded, in the unit that suits. */
void prose_duration(struct buffer *out, int64_t duration);

/* 2018-03-24 17:15:22 if it `is_date`, or else 120 s. */
void prose_time(struct buffer *out, int64_t time, bool is_date);

/* Two of those, and the second without its day if that is the same. */
void prose_period(struct buffer *out, int64_t start, int64_t end, bool is_date);

/* tau 3000 and cosine 0.5 */
void prose_threshold(struct buffer *out, const struct pair_query *query);
