/* Incidents as text, in place of reports. */
#pragma once

#include "incidents.h"

/* Set the first three fields in a zeroed struct to start. */
struct summary_writer {
    struct table table;
    const struct pacing *pacing;
    const struct pair_query *query;
    uint64_t count;
};

void summary_begin(struct summary_writer *writer);
void summary_write(struct summary_writer *writer, const struct incident *incident);

/* For people: how many incidents there were, even if none, and in how many requests. */
void summary_end(struct summary_writer *writer, uint64_t requests);
