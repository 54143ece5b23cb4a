/* Command lines. One table drives parsing, range checks and --help. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Each kind names the type that `target` points to. */
enum option_kind {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char * */
    OPTION_TEXTS,    /* struct option_texts, for an option that may be repeated */
    OPTION_COUNT,    /* uint64_t; if `value` ends in "|all", that word gives UINT64_MAX */
    OPTION_REAL,     /* double */
    OPTION_DURATION, /* int64_t; `least` and `most` are in seconds, and "|all" gives TIME_LIMIT */
    OPTION_SIZE,     /* uint64_t */
    OPTION_CHOICE,   /* int: the position in `value`, which reads "one|two" */
};

constexpr int OPTION_MOST_TEXTS = 16;

struct option_texts {
    const char *items[OPTION_MOST_TEXTS];
    size_t count;
};

/* For a --seed that has not been given. */
constexpr uint64_t SEED_UNSET = UINT64_MAX;

/* Which of the programs that run whole pipelines pass an option on to its stage. */
enum option_reach { OPTION_ANYWHERE, OPTION_ONE_HOST, OPTION_BY_HAND };

struct option_spec {
    const char *name;
    const char *value; /* what help calls the value */
    const char *help;
    enum option_kind kind;
    void *target;
    double least, most;
    char letter;
    enum option_reach reach;
    const char *choices; /* if there are more than `value` shows */
};

struct command {
    const char *name;
    const char *usage;
    const char *summary;
    const char *example;
    const struct option_spec *options; /* ends with a zeroed entry */
    int most_operands;
};

/* Starts the program and stores each option in its target. Exits after --help, --version or
 * misuse. Returns the operands, with null after the last. */
char **options_parse(const struct command *command, int argc, char **argv);

/* Stores `text` as the value of `option`, or exits for misuse. Also serves for operands. */
void options_store(const struct option_spec *option, const char *prefix, const char *text);
