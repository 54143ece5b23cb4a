/* cms-parse: turns rows and logs into the records that cms-sketch reads. */
#include "base/io/output.h"
#include "base/program.h"
#include "text/read/requests.h"
#include "text_records.h"
#include "wire/records.h"

#include <limits.h>
#include <unistd.h>

static struct request_settings settings = REQUEST_DEFAULTS;
static bool as_text;

static struct source *source;

static const struct option_spec options[] = {
    REQUEST_OPTIONS(settings),
    {"first-row", "N", "with --rate, count rows from here (0)", OPTION_COUNT, &settings.first_row,
     0, 1e15, .reach = OPTION_BY_HAND},
    {"text", nullptr, "write text records, as on a terminal", OPTION_FLAG, &as_text,
     .reach = OPTION_BY_HAND},
    {},
};

static const struct command command = {
    "cms-parse",
    "[OPTION...] [FILE...]",
    "Reads requests, as server,client rows or as logs, and writes records for cms-sketch.",
    "nc localhost 9000 | cms-parse | cms-sketch | cms-pairs --tau 3000 | cms-report",
    options,
    .most_operands = INT_MAX,
};

int main(int argc, char **argv)
{
    char **files = options_parse(&command, argc, argv);
    as_text |= isatty(STDOUT_FILENO);
    memory_set_budget(0, "shorten --lateness, or check that --server names the right field");
    pipe_enlarge(STDOUT_FILENO);

    source = requests_open(&settings, files);
    program_check(source);
    (as_text ? text_records_write_start : records_write_start)(&output, source);
    struct records_writer writer = {};
    const struct batch *batch;
    while (program_goes_on(source->next(source, &batch))) {
        if (as_text)
            text_records_write_batch(&output, source, batch);
        else
            records_write_batch(&output, &writer, batch);
        output_flush_if_large();
    }
    (as_text ? text_records_write_end : records_write_end)(&output);
    source->close(source);
    return output_close();
}
