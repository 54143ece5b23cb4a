/* Follows groups from report to report. Those that share a server, and are no further apart in time
 * than a grace, are one incident: so a group that flickers counts once. */
#pragma once

#include "../report.h"
#include "base/containers/names.h"

constexpr int INCIDENT_CLIENTS = 24;

struct incident {
    int64_t start, end, peak_time; /* of reports, as by report_time */
    uint64_t peak;                 /* the most pairs in one report */
    struct names servers;

    uint64_t pairs_now; /* in the report at `end` */
    double weight;      /* pairs, summed over the reports */
    struct incident_client {
        struct buffer label;
        double weight; /* its part of that */
    } clients[INCIDENT_CLIENTS];
};

/* Set `grace` in a zeroed struct to start. */
struct incidents {
    int64_t grace;
    ARRAY(struct incident)
    open; /* in order of start; one that has ended or joined another has no servers */
    struct key_map places; /* 1 + the place there, by the hash of a server's name */
    size_t open_count;
    size_t next; /* to look at for its end */
};

/* Takes out an incident that is over by `time`, if there is one. Call it until it fails before
 * adding the report of that time, and at the end with NEVER. */
bool incidents_take_ended(struct incidents *incidents, int64_t time, struct incident *ended);

void incidents_add(struct incidents *incidents, const struct report *report);

/* Once every incident has been taken out. */
void incidents_free(struct incidents *incidents);

/* Its servers in order, and its clients with their mean shares. Valid until the next call. */
struct group incident_group(const struct incident *incident);

void incident_free(struct incident *incident);
