/* A record's key, its group and its weight, for the tools that read keys.
 *
 * Several fields make one text, with KEY_JOINT between them. That byte, or KEY_ESCAPE, within a
 * field has KEY_ESCAPE before it, so different fields never give the same text. */
#pragma once

#include "text/read/record_reader.h"

/* Of a longer key, only this much is kept to show. */
constexpr size_t KEY_TEXT_LIMIT = 4000;

constexpr char KEY_JOINT = '\x1F';
constexpr char KEY_ESCAPE = '\x1E';

/* clang-format off */
#define KEY_OPTION(reading)                                                                        \
    {"key", "FIELD", "a column or a JSON path; repeat it for a key of several (the line)",         \
     OPTION_TEXTS, &(reading).keys}
/* clang-format on */

/* Its fields in the client's role and after, or else its line. Empty if it has none. It lasts until
 * the next call. */
struct slice record_keys_key(struct record_reader *reader);

/* Call it for a record whose key is empty. False if that must end the run. */
[[nodiscard]] bool record_keys_note_lack(struct record_reader *reader);

/* A field that is missing or empty is "-". */
[[nodiscard]] bool record_keys_group(struct record_reader *reader, struct slice *group);

/* 1 if no weight was asked for. One that is missing or "-" is 0. */
[[nodiscard]] bool record_keys_weight(struct record_reader *reader, double *weight);

/* Takes the next field off a text that was made of `count`. It lasts until `plain` changes. */
struct slice record_keys_take_part(struct slice *text, size_t count, struct buffer *plain);
