/* What a program wants of the text that it reads. The options are the same in every program. */
#pragma once

#include "base/io/options.h"
#include "text/format/formats.h"
#include "text/scan/pattern.h"

/* What the fields in the server's and the client's roles are taken for. */
enum read_purpose {
    READ_REQUESTS, /* a server and its client, where the format usually has them */
    READ_KEYS,     /* any text, and only where asked for */
};

enum header_rule { HEADER_IF_CLEAR, HEADER_ALWAYS, HEADER_NEVER };

constexpr int MOST_CONDITIONS = OPTION_MOST_TEXTS;

struct read_options {
    enum read_purpose purpose;
    int format;                     /* a position in FORMAT_NAMES */
    const char *fields[ROLE_COUNT]; /* Null for the usual one */
    const char *time_format;
    int header;                       /* a header_rule */
    struct option_texts keys, groups; /* the fields that together make each */
    const char *weight;
    struct option_texts extras; /* those of the last three that have no role, in that order */
    const char *log_format, *expression;
    const struct pattern *pattern; /* made from one of those by the reader */
    struct option_texts where;
    const char *since, *until, *client_prefix;
    bool untimed;  /* times serve only for choosing rows */
    uint64_t seed; /* for hashing keys */
    bool text_clients;
    bool strict;
    bool keeps_text; /* of keys, and not only their hashes */
    bool several_files;
    /* If not 0, the input is a part of one of this many files: its first section only shows the
     * layout of the next, which may be empty. */
    uint64_t part_of;
    bool counts_once;  /* a file that repeats an earlier one is left out */
    bool guess_header; /* take a first line that merely looks like one for a header */
    bool needs_end; /* our own text records, from a pipe, are cut short without their last line */
};

/* clang-format off */
#define READ_OPTIONS(reading)                                                                      \
    {"format", "NAME", "short for --input-format",                                                 \
     OPTION_CHOICE, &(reading).format, .reach = OPTION_BY_HAND, .choices = FORMAT_NAMES},          \
    READ_INPUT_OPTIONS(reading)

#define READ_INPUT_OPTIONS(reading)                                                                \
    {"input-format", FORMAT_NAMES, "the input's format (auto: tell from its first lines)",         \
     OPTION_CHOICE, &(reading).format},                                                            \
    {"header", "auto|yes|no", "whether the first line names the columns (auto)",                   \
     OPTION_CHOICE, &(reading).header},                                                            \
    {"log-format", "FORMAT", "the input's format, from nginx's or Apache's configuration",         \
     OPTION_TEXT, &(reading).log_format},                                                          \
    {"pattern", "EXPRESSION", "the same as an expression, whose named groups are the fields",      \
     OPTION_TEXT, &(reading).expression},                                                          \
    {"where", "CONDITION", "keep rows with FIELD=A,B or FIELD~EXPRESSION; also != and !~",         \
     OPTION_TEXTS, &(reading).where},                                    \
    {"since", "TIME", "keep rows from this time on",                                               \
     OPTION_TEXT, &(reading).since},                                     \
    {"until", "TIME", "keep rows before this time",                                                \
     OPTION_TEXT, &(reading).until},                                     \
    {"client-prefix", "BITS[,BITS]", "count a network as one client, such as 24 or 24,64",         \
     OPTION_TEXT, &(reading).client_prefix},                                                            \
    {"strict", nullptr, "stop at the first bad line, instead of counting and skipping it",            \
     OPTION_FLAG, &(reading).strict}

/* For a program whose output has formats too: --format takes the names of either. */
#define READ_AND_WRITING_OPTIONS(reading, choice, output_names)                                 \
    {"format", output_names, "the output's format; any other name is the input's",                 \
     OPTION_CHOICE, &(choice), .choices = output_names "|" FORMAT_NAMES},                                                                \
    READ_INPUT_OPTIONS(reading)

#define READ_TIME_OPTIONS(reading)                                                              \
    {"time", "FIELD", "where the time is; DATE+TIME for two fields, - for nowhere",                \
     OPTION_TEXT, &(reading).fields[ROLE_TIME]},                                                   \
    {"time-format", "FORMAT", "how it is written, as for strptime, with %f for a fraction",        \
     OPTION_TEXT, &(reading).time_format}
/* clang-format on */

static inline bool read_chooses_by_time(const struct read_options *reading)
{
    return reading->since || reading->until;
}

static inline bool read_chooses_rows(const struct read_options *reading)
{
    return reading->where.count || reading->client_prefix || read_chooses_by_time(reading);
}

/* Whether --time was given for some other end than that. */
static inline bool read_wants_time(const struct read_options *reading)
{
    return reading->fields[ROLE_TIME] && !read_chooses_by_time(reading);
}

/* Whether lines must be taken apart even if no field is wanted from them. */
static inline bool read_needs_layout(const struct read_options *reading)
{
    return reading->log_format || reading->expression || reading->where.count ||
           reading->extras.count || read_chooses_by_time(reading);
}

/* The field that a --where tests. */
static inline struct slice read_condition_field(const char *condition)
{
    return slice_trim((struct slice){condition, strcspn(condition, "!=~")});
}

/* The role that stands for that field, or ROLE_COUNT if it must be looked for. */
static inline enum role read_condition_role(const struct read_options *reading,
                                            const char *condition)
{
    struct slice field = read_condition_field(condition);
    return reading->purpose == READ_KEYS ? ROLE_COUNT
           : slice_is(field, "server")   ? ROLE_SERVER
           : slice_is(field, "client")   ? ROLE_CLIENT
                                         : ROLE_COUNT;
}

/* Gives the output format that a shared --format chose, or `usual` if it chose the input's. */
static inline int read_share_format(struct read_options *reading, int choice, int output_count,
                                    int usual)
{
    if (choice < output_count)
        return choice;
    reading->format = choice - output_count;
    return usual;
}
