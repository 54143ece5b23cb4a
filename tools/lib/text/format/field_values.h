/* The time, server and client of a record, by the rules of its format. Failures leave a reason fit
 * to follow a line number. */
#pragma once

#include "text/format/layout.h"
#include "text/format/read_options.h"
#include "text/scan/address.h"
#include "text/scan/timestamp.h"

struct values {
    const struct reading *reading;
    const struct layout *layout;
    struct splitter *splitter;
    struct timestamp_reader times;
    struct address address;
    struct buffer label;
};

bool values_time(struct values *values, int64_t *time);

/* Gives an IPv4 address and an empty label, or else a label that lasts until the next call. */
bool values_client(struct values *values, uint32_t *address, struct slice *label);

/* Gives an empty name for a request that reached no server. */
bool values_server(struct values *values, struct slice *name);
