/* Watches the fields that were asked for by name. Any text is a key, and so is none, so nothing
 * else would show a name that is misspelt. */
#pragma once

#include "text/format/splitter.h"

struct asked_fields {
    unsigned unseen; /* a bit for each field that no record has had yet */
    uint64_t records;
    struct names present; /* in the first records */
};

/* Gives the fields of --key, --by and --weight their roles. It exits if they make no sense. */
void asked_fields_settle(struct read_options *reading);

struct asked_fields asked_fields_start(const struct read_options *reading);

/* For each record that has been split, while any field is unseen. */
void asked_fields_note(struct asked_fields *asked, const struct read_options *reading,
                       const struct layout *layout, struct splitter *splitter);

/* Fails if there were records and a field was in none. */
[[nodiscard]] bool asked_fields_check(const struct asked_fields *asked,
                                      const struct read_options *reading);

/* A bit for each field that a reader of keys asks for by the name "server". */
unsigned asked_fields_for_server(const struct read_options *reading);
