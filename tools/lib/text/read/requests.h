/* Text as a source of timed requests. It decides where times come from, and puts rows in order:
 *
 *     rows with times, from files   sorted
 *     rows with times, from a pipe  held back for the lateness
 *     rows without, from a pipe     stamped on arrival, with time going on in silence
 *     rows without, from files      one window
 *     any rows, given a rate        row i at i / rate
 */
#pragma once

#include "base/io/input.h"
#include "base/rows/batch.h"
#include "text/format/read_options.h"

constexpr int64_t LATENESS_UNSET = -1;

struct request_settings {
    struct read_options reading;
    double rate;        /* or 0 */
    uint64_t first_row; /* the number that the rate counts from */
    int64_t lateness;   /* once set, files too are held back rather than sorted */
};

#define REQUEST_DEFAULTS {.lateness = LATENESS_UNSET}

/* clang-format off */
#define REQUEST_TIME_OPTIONS(settings)                                                             \
    READ_TIME_OPTIONS((settings).reading),                                                      \
    {"rate", "R", "replay at R rows a second: row i gets the time i/R",                            \
     OPTION_REAL, &(settings).rate, 1e-3, 1e12},                                                   \
    {"lateness", "DURATION", "hold rows back this long to put them in order (0)",                  \
     OPTION_DURATION, &(settings).lateness, 0, 1e10, .reach = OPTION_ONE_HOST}

#define REQUEST_OPTIONS(settings)                                                                  \
    READ_OPTIONS((settings).reading),                                                              \
    {"server", "FIELD", "where the server is: a column's number or name, a JSON path, or -",       \
     OPTION_TEXT, &(settings).reading.fields[ROLE_SERVER]},                                        \
    {"client", "FIELD", "where the client is",                                                     \
     OPTION_TEXT, &(settings).reading.fields[ROLE_CLIENT]},                                        \
    {"text-clients", nullptr, "clients are any text, such as user ids, and not addresses",         \
     OPTION_FLAG, &(settings).reading.text_clients},                                               \
    REQUEST_TIME_OPTIONS(settings)
/* clang-format on */

/* When reading keys, a row's server is its group, and its client is a label with its key's hash. If
 * the reading keeps text, its weight and its text follow. */
static inline uint64_t key_hash_of_label(struct slice label)
{
    uint64_t hash;
    memcpy(&hash, label.data + 1, sizeof hash);
    return hash;
}

static inline struct slice key_text_of_label(struct slice label, double *weight)
{
    memcpy(weight, label.data + 1 + sizeof(uint64_t), sizeof *weight);
    return slice_after(label, 1 + sizeof(uint64_t) + sizeof *weight);
}

/* Reads `paths`, up to a null, or standard input if there are none. Returns once the first rows
 * have shown what kind of input it is. Null on failure. */
struct source *requests_open(const struct request_settings *settings, char **paths);

/* Whether that source's first input is a saved trace of records. */
bool requests_are_recorded(const struct source *source);

/* Takes over an input of records that are text. */
struct source *requests_open_records(const struct input *input);
