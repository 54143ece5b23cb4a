/* cms-parse: turns rows and logs into the records that cms-sketch reads. */
#include "base/io/escape.h"
#include "base/io/output.h"
#include "base/program.h"
#include "text/input/file_server.h"
#include "text/read/requests.h"
#include "text_records.h"
#include "wire/records.h"

#include <limits.h>
#include <unistd.h>

static struct request_settings settings = REQUEST_DEFAULTS;
constexpr int EXIT_NO_ROWS = 4;
static bool as_text, names_only;

static struct source *source;

static const struct option_spec options[] = {
    REQUEST_OPTIONS(settings),
    {"first-row", "N", "with --rate, count rows from here (0)", OPTION_COUNT, &settings.first_row,
     0, 1e15, .reach = OPTION_BY_HAND},
    {"text", nullptr, "write text records, as on a terminal", OPTION_FLAG, &as_text,
     .reach = OPTION_BY_HAND},
    {"part-of", "N", "the input is the first lines of one of N files, and then a part of it",
     OPTION_COUNT, &settings.reading.part_of, 1, 1e18, .reach = OPTION_BY_HAND},
    {"file-servers", nullptr, "only print the server that each file would stand for", OPTION_FLAG,
     &names_only, .reach = OPTION_BY_HAND},
    {},
};

static const struct command command = {
    "cms-parse",
    "[OPTION...] [FILE...]",
    "Reads requests, as server,client rows or as logs, and writes records for cms-sketch.",
    "nc localhost 9000 </dev/null | cms-parse | cms-sketch | cms-pairs --tau 3000 | cms-report",
    options,
    .most_operands = INT_MAX,
};

static int print_file_servers(char **files)
{
    struct buffer name = {};
    for (char **file = files; *file; file++, name.size = 0) {
        file_server_name(&name, *file, files);
        escape_word(&output, buffer_slice(&name));
        buffer_add_byte(&output, '\n');
    }
    buffer_free(&name);
    return output_close();
}

/* The text of a file does not depend on how it was read. */
static void tell_of_bad_lines(void)
{
    static uint64_t told;
    if (source->bad > told && !(as_text && source->stored))
        (as_text ? text_records_write_bad : records_write_bad)(&output, source->bad);
    told = source->bad;
}

int main(int argc, char **argv)
{
    char **files = options_parse(&command, argc, argv);
    if (names_only)
        return print_file_servers(files);
    as_text |= isatty(STDOUT_FILENO);
    memory_set_budget(0, "shorten --lateness, or check that --server names the right field");
    pipe_enlarge(STDOUT_FILENO);

    source = requests_open(&settings, files);
    program_check(source);
    (as_text ? text_records_write_start : records_write_start)(&output, source);
    struct records_writer writer = {};
    const struct batch *batch;
    bool had_rows = false;
    while (program_goes_on(source->next(source, &batch))) {
        tell_of_bad_lines();
        had_rows |= batch->count;
        if (as_text)
            text_records_write_batch(&output, source, batch);
        else
            records_write_batch(&output, &writer, batch);
        output_flush_if_large();
    }
    tell_of_bad_lines();
    (as_text ? text_records_write_end : records_write_end)(&output);
    source->close(source);
    int status = output_close();
    return had_rows ? status : EXIT_NO_ROWS;
}
