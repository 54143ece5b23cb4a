/* What a program wants of the text that it reads. The options are the same in every program. */
#pragma once

#include "base/io/options.h"
#include "text/format/formats.h"

/* What the fields in the server's and the client's roles are taken for. */
enum read_purpose {
    READ_REQUESTS, /* a server and its client, where the format usually has them */
    READ_KEYS,     /* any text, and only where asked for */
};

struct read_options {
    enum read_purpose purpose;
    int format;                     /* a position in FORMAT_NAMES */
    const char *fields[ROLE_COUNT]; /* Null for the usual one */
    const char *time_format;
    uint64_t seed; /* for hashing keys */
    bool text_clients;
    bool strict;
    bool several_files;
    bool guess_header; /* take a first line that merely looks like one for a header */
    bool needs_end; /* our own text records, from a pipe, are cut short without their last line */
};

/* clang-format off */
#define READ_OPTIONS(reading)                                                                   \
    READ_OPTIONS_AS(reading, "format")

#define READ_OPTIONS_AS(reading, name)                                                          \
    {name, FORMAT_NAMES, "the input's format (auto: tell from its first lines)",                   \
     OPTION_CHOICE, &(reading).format},                                                            \
    {"strict", nullptr, "stop at the first bad line, instead of counting and skipping it",            \
     OPTION_FLAG, &(reading).strict}

/* For a program whose output has formats too: --format takes the names of either. */
#define READ_AND_WRITING_OPTIONS(reading, choice, output_names)                                 \
    {"format", output_names "|" FORMAT_NAMES, "the output's format, or else the input's",          \
     OPTION_CHOICE, &(choice)},                                                                    \
    READ_OPTIONS_AS(reading, "input-format")

#define READ_TIME_OPTIONS(reading)                                                              \
    {"time", "FIELD", "where the time is; DATE+TIME for two fields, - for nowhere",                \
     OPTION_TEXT, &(reading).fields[ROLE_TIME]},                                                   \
    {"time-format", "FORMAT", "how it is written, as for strptime, with %f for a fraction",        \
     OPTION_TEXT, &(reading).time_format}
/* clang-format on */

/* Gives the output format that a shared --format chose, or `usual` if it chose the input's. */
static inline int read_share_format(struct read_options *reading, int choice, int output_count,
                                    int usual)
{
    if (choice < output_count)
        return choice;
    reading->format = choice - output_count;
    return usual;
}
