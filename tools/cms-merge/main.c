/* cms-merge: adds exports together, by time and server name. */
#include "base/clock.h"
#include "base/io/output.h"
#include "base/program.h"
#include "wire/export/merge.h"
#include "wire/export/run.h"

#include <limits.h>

static struct window_settings settings = WINDOW_DEFAULTS;
static int64_t patience = 2 * SECOND;
static const char *name = "";
static struct source *source;

static const struct option_spec options[] = {
    {"wait", "DURATION", "how long a slide waits for a live input that is behind (2)",
     OPTION_DURATION, &patience, 0, 1e6},
    {"name", "NAME", "what a later merge calls this stream if it goes missing", OPTION_TEXT, &name},
    WINDOW_HOLD_OPTION(settings),
    WINDOW_LIMIT_OPTIONS(settings),
    {},
};

static const struct command command = {
    "cms-merge",
    "[OPTION...] [FILE...]",
    "Adds the exports of cms-sketch --export, stored or live, and writes an export.",
    "cms-merge east.cms west.cms | cms-sketch --window 60 | cms-pairs --tau 3000 | cms-report",
    options,
    .most_operands = INT_MAX,
};

static void open_inputs(char **files)
{
    size_t count = 1;
    while (files[0] && files[count])
        count++;
    struct input *inputs = memory_zeroed(count, sizeof *inputs);
    for (size_t i = 0; i < count; i++)
        program_check(input_open(&inputs[i], files[i]));
    source = merge_open(inputs, count, patience);
    memory_free(inputs);
    program_check(source);
}

int main(int argc, char **argv)
{
    char **files = options_parse(&command, argc, argv);
    memory_set_budget(settings.memory,
                      "lower --hold, export with a larger --epsilon, or raise --memory");
    open_inputs(files);
    struct export_header header = *merge_header(source);
    if (!export_set_name(&header, name))
        program_misuse("%s", error_message());
    /* How late is too late is for the stage that has the window to say. */
    settings.pacing = (struct pacing){.window = TIME_LIMIT, .slide = header.slide};
    program_check(export_run(&settings, &header, source) && merge_was_whole(source));
    return output_close();
}
