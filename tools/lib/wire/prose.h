/* Findings in words, safe for a terminal. */
#pragma once

#include "base/containers/buffer.h"
#include "sketch/pairs/findings.h"

void prose_client(struct buffer *out, uint64_t key, struct slice label);

/* 10.0.0.1 97%, 10.0.0.2 2% */
void prose_top_clients(struct buffer *out, const struct top_clients *top_clients);

/* 3 servers: a b c, naming no more than `most_names`, and then its clients. */
void prose_group(struct buffer *out, const struct group *group, uint32_t most_names);
