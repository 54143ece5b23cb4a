/* cms-merge: adds exports together, by time and server name. */
#include "base/clock.h"
#include "base/io/compare.h"
#include "base/io/output.h"
#include "base/program.h"
#include "wire/export/merge.h"
#include "wire/export/run.h"

#include <limits.h>

static struct window_settings settings = WINDOW_DEFAULTS;
static int64_t patience = 2 * SECOND;
static const char *name = "";
static bool keeps_copies;
static struct source *source;

static const struct option_spec options[] = {
    {"wait", "DURATION", "how long a slide waits for a live input that is behind (2)",
     OPTION_DURATION, &patience, 0, 1e6},
    {"name", "NAME", "what a later merge calls this stream if it goes missing", OPTION_TEXT, &name},
    {"keep-copies", nullptr, "add files that are byte for byte the same", OPTION_FLAG,
     &keeps_copies},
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

static bool is_copy(const struct input *input, const struct input *earlier)
{
    if (!input->is_file || !earlier->is_file || input->file_size != earlier->file_size)
        return false;
    struct input first = {};
    struct input second = {};
    bool same = input_open(&first, earlier->name) && input_open(&second, input->name) &&
                compare_inputs(&first, &second) == INPUTS_SAME;
    input_close(&first);
    input_close(&second);
    return same;
}

static void open_inputs(char **files)
{
    size_t count = 1;
    while (files[0] && files[count])
        count++;
    struct input *inputs = memory_zeroed(count, sizeof *inputs);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        program_check(input_open(&inputs[kept], files[i]));
        size_t earlier = keeps_copies ? kept : 0;
        while (earlier < kept && !is_copy(&inputs[kept], &inputs[earlier]))
            earlier++;
        if (earlier == kept) {
            kept++;
            continue;
        }
        program_warn("left out %s, since it repeats %s; --keep-copies would add it", files[i],
                     inputs[earlier].name);
        input_close(&inputs[kept]);
    }
    source = merge_open(inputs, kept, patience);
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
