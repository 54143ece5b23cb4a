/* The time, server and client of a record, by the rules of its format. Failures leave a reason fit
 * to follow a line number. */
#pragma once

#include "text/format/layout.h"
#include "text/format/read_options.h"
#include "text/scan/address.h"
#include "text/scan/timestamp.h"

struct field_values {
    const struct read_options *reading;
    const struct layout *layout;
    struct splitter *splitter;
    struct timestamp_reader times;
    struct address address;
    struct buffer label;
};

bool field_values_time(struct field_values *values, int64_t *time);

/* Gives an IPv4 address and an empty label, or else a label that lasts until the next call. */
bool field_values_client(struct field_values *values, uint32_t *address, struct slice *label);

/* Gives an empty name for a request that reached no server. */
bool field_values_server(struct field_values *values, struct slice *name);
