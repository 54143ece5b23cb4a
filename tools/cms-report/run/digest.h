/* What is worth keeping of a whole run, for the formats that draw one. */
#pragma once

#include "incidents.h"
#include "peaks.h"
#include "series.h"

struct digest {
    int64_t every;
    struct report last; /* without its findings */
    struct series series;
    uint64_t most_unsure;
    uint32_t most_servers;

    struct incidents following;
    ARRAY(struct incident) incidents; /* the largest ones; in order of start, once finished */
    uint64_t incident_count;

    struct incidents connected; /* servers that were ever in a group together */
    struct peaks pairs, clients;
    struct results_reader whole; /* once finished: those three, as one result */
};

/* A group that is back within this is the same incident. */
int64_t digest_grace(const struct pacing *pacing, int64_t every);

/* The digest is large, and is zeroed beforehand. */
void digest_start(struct digest *digest, const struct report *blank, int64_t every);

void digest_add(struct digest *digest, const struct report *report);
void digest_finish(struct digest *digest);

/* After it has been finished. Leaves it zeroed. */
void digest_free(struct digest *digest);
