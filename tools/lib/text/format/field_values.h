/* The time, server and client of a record, by the rules of its format. Failures leave a reason fit
 * to follow a line number. */
#pragma once

#include "text/format/splitter.h"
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

[[nodiscard]] bool field_values_time(struct field_values *values, int64_t *time);

/* Gives an IPv4 address and an empty label, or else a label that lasts until the next call. */
[[nodiscard]] bool field_values_client(struct field_values *values, uint32_t *address,
                                       struct slice *label);

/* Whether the record goes by its file or its container, having no server of its own. */
static inline bool field_values_lack_server(const struct field_values *values)
{
    return !layout_has(values->layout, ROLE_SERVER) ||
           (values->layout->format->traits & FORMAT_BY_FILE &&
            !values->splitter->record.fields[ROLE_SERVER].data);
}

/* Whether its ports show a flow to go from a service to its client. */
bool field_values_is_reply(struct field_values *values);

/* Gives an empty name for a request that reached no server. */
[[nodiscard]] bool field_values_server(struct field_values *values, struct slice *name);
