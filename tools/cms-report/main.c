/* cms-report: prints the results of cms-pairs at an interval, for people or for other programs. */
#include "base/clock.h"
#include "base/io/output.h"
#include "base/io/replace.h"
#include "base/program.h"
#include "changes.h"
#include "schedule.h"
#include "top.h"

#include <unistd.h>

static int64_t every;
static int format = -1;
static const char *output_path;
static bool only_changes, full_screen;

static const struct option_spec options[] = {
    {"every", "DURATION", "stream time between reports (2)", OPTION_DURATION, &every, 0.001, 1e10},
    {"format", REPORT_FORMATS, "how to write (table on a terminal, or else tsv)", OPTION_CHOICE,
     &format},
    {"output", "FILE", "keep the latest report in this file, replacing it in one step", OPTION_TEXT,
     &output_path, .reach = OPTION_ONE_HOST},
    {"changes", nullptr, "report only when a group forms, changes or ends", OPTION_FLAG,
     &only_changes, .reach = OPTION_ONE_HOST},
    {"top", nullptr, "show a full-screen view", OPTION_FLAG, &full_screen,
     .reach = OPTION_ONE_HOST},
    {},
};

static const struct command command = {
    "cms-report",
    "[OPTION...] [FILE]",
    "Reports the results of cms-pairs or cms-exact at an interval of stream time.",
    "cms-parse trace.csv | cms-sketch | cms-pairs --tau 3000 | cms-report --every 10",
    options,
    .most_operands = 1,
};

/* Says each trouble when it starts, and again only if it has grown much worse or at the end. */
static void warn_of_troubles(const struct report *report, bool at_end)
{
    static const char *const remedies[CAUSE_COUNT] = {
        [CAUSE_HOLD] = "the window has more counts than cms-sketch holds; --hold all makes it "
                       "exact, in memory that follows the rows",
        [CAUSE_EXPORT] = "some rows were exported or saved as sketches, without their counts",
    };
    static bool causes_named[CAUSE_COUNT];
    static uint64_t late_named;
    static bool skips_named;
    const struct findings *findings = report->findings;
    const struct slide *slide = &report->line.slide;
    if (findings->cause && findings->unsure && !causes_named[findings->cause]) {
        causes_named[findings->cause] = true;
        program_warn("%s: %s",
                     findings->unsure == UNSURE_UNKNOWN
                         ? "similarities are estimates"
                         : "pairs is an estimate, and the true count is within unsure of it",
                     remedies[findings->cause]);
    }
    if (slide_clock_late_is_news(slide, at_end, &late_named, "cms-parse "))
        program_warn("%s", error_message());
    if (report->line.skipped && !skips_named) {
        skips_named = true;
        program_warn("slides are being skipped because a stage after cms-sketch is too slow: raise "
                     "--slide or --epsilon");
    }
}

static void replace_output_file(const struct report *report)
{
    static struct buffer text;

    text.size = 0;
    report_write(&text, format, report, true);
    report_write(&text, format, report, false);
    program_check(replace_with(output_path, buffer_slice(&text), false));
}

static void print_reports(struct schedule *schedule, struct report *report)
{
    static struct change_tracker tracker;
    bool stands_alone = format >= FORMAT_PROM;
    if (!output_path)
        report_write(&output, format, report, true);
    while (program_goes_on(schedule_next(schedule, report, NEVER))) {
        warn_of_troubles(report, false);
        if (only_changes)
            changes_find(&tracker, report);
        if (only_changes && !report->change_count)
            continue;
        if (output_path)
            replace_output_file(report);
        else if (!stands_alone)
            report_write(&output, format, report, false);
        output_flush_if_large();
    }
    if (stands_alone && !output_path && report->findings)
        report_write(&output, format, report, false);
}

int main(int argc, char **argv)
{
    static struct schedule schedule;
    char **files = options_parse(&command, argc, argv);
    bool on_terminal = isatty(STDOUT_FILENO);
    if (full_screen && (format >= 0 || output_path || only_changes))
        program_misuse("--top cannot be combined with --format, --output or --changes");
    if (full_screen && !on_terminal)
        program_misuse("--top needs a terminal");
    if (format < 0)
        format = on_terminal && !output_path ? TABLE_ALIGNED : TABLE_TSV;

    program_check(schedule_open(&schedule, files[0], every));
    schedule.with_gaps = only_changes;
    struct report report = {&schedule.results.lines.pacing, &schedule.results.query,
                            .shows_changes = only_changes};
    if (only_changes && !pair_query_has_threshold(report.query))
        program_misuse("--changes needs groups: give cms-pairs --tau or --cosine");
    if (format == FORMAT_DOT && !report.query->list)
        program_misuse("--format dot needs pairs to draw: give cms-pairs --list all");

    if (full_screen)
        program_check(top_run(&schedule, &report));
    else
        print_reports(&schedule, &report);
    output_flush();
    if (report.findings)
        warn_of_troubles(&report, true);
    schedule_close(&schedule);
    return output_close();
}
