/* cms-bloom: tells whether a key has been seen before, from a Bloom filter. */
#include "base/io/output.h"
#include "base/program.h"
#include "settings.h"
#include "text/read/key_reader.h"

#include <limits.h>

static struct settings settings = {.sizing.seed = SEED_UNSET};

static const struct option_spec options[] = {
    KEY_OPTION(settings.reading),
    READ_OPTIONS(settings.reading),
    {"print-header", nullptr, "check, new: also print the input's header", OPTION_FLAG,
     &settings.prints_header},
    {"capacity", "N",
     "keys that a new filter takes before it grows (1000000), or in a window (3000000)",
     OPTION_COUNT, &settings.sizing.capacity, 1, 1e12},
    {"error", "P", "the false-positive rate that it keeps under (0.001)", OPTION_REAL,
     &settings.sizing.error, 1e-12, 0.5},
    {"bits", "M", "instead, a fixed shape of this many bits...", OPTION_COUNT,
     &settings.sizing.bits, 1, (double)BLOOM_MOST_BITS},
    {"hashes", "K", "...and this many hashes", OPTION_COUNT, &settings.sizing.hashes, 1,
     BLOOM_MOST_HASHES},
    {"seed", "N", "chooses the hash function (1)", OPTION_COUNT, &settings.sizing.seed, 0, 1e19},
    {"invert-match", nullptr, "check: take the lines that are certainly absent", OPTION_FLAG,
     &settings.invert, .letter = 'v'},
    {"count", nullptr, "check: print only how many lines", OPTION_FLAG, &settings.count,
     .letter = 'c'},
    {"quiet", nullptr, "check: answer only by exit status", OPTION_FLAG, &settings.quiet,
     .letter = 'q'},
    {"flags", nullptr, "check: print 1 or 0 for every record", OPTION_FLAG, &settings.flags},
    {"all", nullptr, "check: succeed only if every key may be present", OPTION_FLAG, &settings.all},
    {"window", "DURATION", "new: forget a key that has not been seen for this long",
     OPTION_DURATION, &settings.window, 0.001, 1e10},
    READ_TIME_OPTIONS(settings.reading),
    {"rate", "R", "new: take row i to come at the time i/R", OPTION_REAL, &settings.rate, 1e-3,
     1e12},
    {},
};

static const struct command command = {
    "cms-bloom",
    "[OPTION...] ACTION OPERAND...",
    "Tells whether a key has been seen before, with no false negatives. The actions are:\n\n"
    "  add FILTER [FILE...]     add keys, and print how many changed the filter\n"
    "  check FILTER [FILE...]   print the lines that may be present\n"
    "  new [FILTER|- [FILE...]] pass on first sightings, adding them\n"
    "  info FILTER              describe it\n"
    "  clear FILTER             empty it\n"
    "  union FILTER OTHER...    add the others' keys to it\n"
    "  equal FILTER OTHER       succeed if they have the same bits\n"
    "  contains FILTER OTHER    succeed if it holds all of the other\n"
    "  export FILTER            write its raw bits\n"
    "  import FILTER [FILE]     make it from raw bits",
    "tail -F access.log | cms-bloom new --key client visitors.bloom",
    options,
    .most_operands = INT_MAX,
};

static const struct action_spec {
    const char *name;
    action *run;
    int least_operands, most_operands;
    bool is_question; /* answered by exit status, so that trouble must be 2 */
} actions[] = {
    {"add", action_add, 1, INT_MAX},     {"check", action_check, 1, INT_MAX, true},
    {"new", action_new, 0, INT_MAX},     {"info", action_info, 1, 1},
    {"clear", action_clear, 1, 1},       {"union", action_union, 2, INT_MAX},
    {"equal", action_equal, 2, 2, true}, {"contains", action_contains, 2, 2, true},
    {"export", action_export, 1, 1},     {"import", action_import, 1, 2},
};

static const struct action_spec *action_in(char **words)
{
    int operands = -1;
    while (words[operands + 1])
        operands++;
    for (size_t i = 0; *words && i < countof(actions); i++) {
        if (strcmp(actions[i].name, *words) != 0)
            continue;
        if (operands < actions[i].least_operands || operands > actions[i].most_operands)
            program_misuse("wrong number of operands for %s; --help lists them", *words);
        return &actions[i];
    }
    program_misuse("give an action, such as add, check or new; --help lists them");
}

static void check_settings(action *run)
{
    const struct bloom_parameters *sizing = &settings.sizing;
    int modes = settings.count + settings.quiet + settings.flags + settings.all;
    if (!sizing->bits != !sizing->hashes || (sizing->bits && sizing->capacity))
        program_misuse("size a filter with --capacity, or else with both --bits and --hashes");
    if ((modes || settings.invert) && run != action_check)
        program_misuse("-v, -c, -q, --flags and --all are for check");
    if (modes - (settings.all && settings.quiet) > 1 || (settings.all && settings.invert))
        program_misuse("give only one of -c, -q, --flags and --all, and no -v with --all");
    if (settings.window && run != action_new)
        program_misuse("--window is for new");
    if (!settings.window && (settings.rate > 0 || read_wants_time(&settings.reading)))
        program_misuse("--time and --rate are for new --window");
    if (settings.window && sizing->bits)
        program_misuse("size a filter that has a --window with --capacity and --error");
    asked_fields_settle(&settings.reading);
    settings.reading.untimed = !settings.window || settings.rate > 0;
}

int main(int argc, char **argv)
{
    char **words = options_parse(&command, argc, argv);
    const struct action_spec *chosen = action_in(words);
    check_settings(chosen->run);
    if (chosen->is_question)
        program_set_failure_status(EXIT_MISUSE);
    memory_set_budget(0, "lower --capacity or --bits, or raise --error");
    pipe_enlarge(1);
    int status = chosen->run(&settings, words + 1);
    int closing_status = output_close();
    return closing_status ? closing_status : status;
}
