#include "base/io/options.h"

#include "base/clock.h"
#include "base/io/output.h"
#include "base/number.h"
#include "base/program.h"

#include <getopt.h>
#include <stdlib.h>

constexpr int MOST_OPTIONS = 48;
constexpr int HELP_COLUMN = 26;
enum { CODE_HELP = 256, CODE_VERSION, CODE_LIST, CODE_FIRST };

static void print_option(const struct option_spec *option)
{
    size_t start = output.size;
    if (option->letter)
        buffer_printf(&output, "  -%c, --%s", option->letter, option->name);
    else
        buffer_printf(&output, "  --%s", option->name);
    if (option->value)
        buffer_printf(&output, " %s", option->value);
    int used = (int)(output.size - start);
    if (used > HELP_COLUMN - 2) {
        buffer_add_byte(&output, '\n');
        used = 0;
    }
    buffer_printf(&output, "%*s%s\n", HELP_COLUMN - used, "", option->help);
}

static void print_help(const struct command *command)
{
    buffer_printf(&output, "Usage: %s %s\n%s\n\n", command->name, command->usage, command->summary);
    for (const struct option_spec *option = command->options; option->name; option++)
        print_option(option);
    print_option(&(struct option_spec){.name = "help", .help = "print this and exit"});
    print_option(&(struct option_spec){.name = "version", .help = "print the version and exit"});
    buffer_printf(&output, "\nExample:\n  %s\n\nThe manual is %s(1).\n", command->example,
                  command->name);
}

/* For pipeline.sh and cms-spark, so that they need no list of their own. */
static void list_passed_options(const struct option_spec *option)
{
    for (; option->name; option++)
        if (option->reach != OPTION_BY_HAND)
            buffer_printf(&output, "--%s %s %s\n", option->name,
                          option->reach == OPTION_ANYWHERE ? "anywhere" : "one-host",
                          option->value ? option->value : "");
}

static bool parse_choice(const char *choices, const char *text, int *position)
{
    struct slice rest = slice_of(choices);
    for (*position = 0; rest.size; ++*position)
        if (slice_is(slice_cut(&rest, '|'), text))
            return true;
    return false;
}

/* Digits are exact to 64 bits, and other spellings as far as a double is. */
static bool parse_count(struct slice text, uint64_t *count)
{
    double amount;
    if (number_parse_count(text, count))
        return true;
    if (!number_parse_amount(text, &amount) || amount < 0 || amount > 0x1p53 ||
        memchr(text.data, 'x', text.size))
        return false;
    *count = (uint64_t)amount;
    return (double)*count == amount;
}

static bool in_range(const struct option_spec *option, double value)
{
    return value >= option->least && value <= option->most;
}

static void add_text(const struct option_spec *option, const char *text)
{
    struct option_texts *texts = option->target;
    if (texts->count == OPTION_MOST_TEXTS)
        program_misuse("--%s may be given %d times", option->name, OPTION_MOST_TEXTS);
    texts->items[texts->count++] = text;
}

void options_store(const struct option_spec *option, const char *prefix, const char *text)
{
    void *target = option->target;
    const char *wanted = nullptr;
    bool takes_all =
        option->kind != OPTION_FLAG && strstr(option->value, "|all") && strcmp(text, "all") == 0;
    switch (option->kind) {
    case OPTION_FLAG: *(bool *)target = true; return;
    case OPTION_TEXT: *(const char **)target = text; return;
    case OPTION_TEXTS: add_text(option, text); return;
    case OPTION_CHOICE:
        wanted = option->choices ? option->choices : option->value;
        if (parse_choice(wanted, text, target))
            return;
        program_misuse("%s%s takes one of %s, not '%s'", prefix, option->name, wanted, text);
    case OPTION_SIZE:
        if (number_parse_size(slice_of(text), target))
            return;
        program_misuse("%s%s takes a size such as 500M or 2G, not '%s'", prefix, option->name,
                       text);
    case OPTION_COUNT:
        if (takes_all) {
            *(uint64_t *)target = UINT64_MAX;
            return;
        }
        if (parse_count(slice_of(text), target) && in_range(option, (double)*(uint64_t *)target))
            return;
        wanted = "a whole number";
        break;
    case OPTION_REAL:
        if (number_parse_amount(slice_of(text), target) && in_range(option, *(double *)target))
            return;
        wanted = "a number";
        break;
    case OPTION_DURATION:
        if (takes_all) {
            *(int64_t *)target = TIME_LIMIT;
            return;
        }
        if (number_parse_duration(slice_of(text), target) &&
            in_range(option, time_in_seconds(*(int64_t *)target)))
            return;
        wanted = "a duration (such as 90, 500ms or 5m), in seconds";
        break;
    }
    program_misuse("%s%s takes %s from %.10g to %.10g, not '%s'", prefix, option->name, wanted,
                   option->least, option->most, text);
}

static void describe_for_getopt(const struct option_spec *options, struct option *names,
                                char *letters)
{
    *names++ = (struct option){"help", no_argument, nullptr, CODE_HELP};
    *names++ = (struct option){"version", no_argument, nullptr, CODE_VERSION};
    *names++ = (struct option){"passed-options", no_argument, nullptr, CODE_LIST};
    for (int i = 0; options[i].name; i++) {
        bool has_value = options[i].kind != OPTION_FLAG;
        names[i] = (struct option){options[i].name, has_value, nullptr, CODE_FIRST + i};
        if (options[i].letter)
            *letters++ = options[i].letter;
        if (options[i].letter && has_value)
            *letters++ = ':';
    }
}

char **options_parse(const struct command *command, int argc, char **argv)
{
    struct option names[MOST_OPTIONS + 4] = {};
    char letters[2 * MOST_OPTIONS + 1] = {};
    program_start(command->name, output_salvage);
    describe_for_getopt(command->options, names, letters);
    argv[0] = (char *)command->name; /* getopt starts its messages with this */

    for (int code; (code = getopt_long(argc, argv, letters, names, nullptr)) != -1;) {
        if (code == '?')
            program_misuse("--help lists the options");
        if (code == CODE_HELP)
            print_help(command);
        if (code == CODE_VERSION)
            buffer_printf(&output, "%s %s\n", command->name, PROGRAM_VERSION);
        if (code == CODE_LIST)
            list_passed_options(command->options);
        if (code >= CODE_HELP && code < CODE_FIRST)
            exit(output_close());
        for (int i = 0; command->options[i].name; i++)
            if (code == CODE_FIRST + i || code == command->options[i].letter)
                options_store(&command->options[i], "--", optarg);
    }
    if (argc - optind > command->most_operands)
        program_misuse("unexpected argument '%s'; usage: %s %s",
                       argv[optind + command->most_operands], command->name, command->usage);
    return argv + optind;
}
