/* cms-report: prints the results of cms-pairs at an interval, for people or for other programs. */
#include "base/clock.h"
#include "base/io/interrupt.h"
#include "base/io/output.h"
#include "base/io/replace.h"
#include "base/program.h"
#include "changes.h"
#include "page/page.h"
#include "run/dot.h"
#include "run/summary.h"
#include "schedule.h"
#include "top.h"

#include <unistd.h>

static int64_t every;
static int format = -1;
static const char *output_path, *overview_path;
static bool only_changes, summarising, full_screen;

static const struct option_spec options[] = {
    {"every", "DURATION", "stream time between reports (2, or a longer slide)", OPTION_DURATION,
     &every, 0.001, 1e10},
    {"format", REPORT_FORMATS, "how to write (table on a terminal, or else tsv)", OPTION_CHOICE,
     &format},
    {"output", "FILE", "keep the latest report in this file, replacing it in one step", OPTION_TEXT,
     &output_path, .reach = OPTION_ONE_HOST},
    {"changes", nullptr, "report only when a group forms, changes or ends", OPTION_FLAG,
     &only_changes, .reach = OPTION_ONE_HOST},
    {"summary", nullptr, "give incidents in place of reports", OPTION_FLAG, &summarising},
    {"overview", "FILE", "for html: what cms-overview --results found in the same input",
     OPTION_TEXT, &overview_path, .reach = OPTION_BY_HAND},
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
    if (findings->cause && (findings->unsure || findings->reach_unsure) &&
        !causes_named[findings->cause]) {
        causes_named[findings->cause] = true;
        program_warn("%s: %s",
                     findings->unsure == UNSURE_UNKNOWN ? "similarities are estimates"
                     : !findings->unsure || !pair_query_has_threshold(report->query)
                         ? "as many as reach_unsure clients may be missing"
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

static struct buffer file_text;

static struct buffer *destination(void)
{
    file_text.size = 0;
    return output_path ? &file_text : &output;
}

static void replace_output_file(void)
{
    program_check(!output_path || replace_with(output_path, buffer_slice(&file_text), false));
}

static void print_reports(struct schedule *schedule, struct report *report)
{
    static struct change_tracker tracker;
    bool stands_alone = format == FORMAT_PROM;
    if (only_changes)
        changes_recall(&tracker, &schedule->results);
    if (!output_path)
        report_write(&output, format, report, true);
    while (program_goes_on(schedule_next(schedule, report, NEVER))) {
        warn_of_troubles(report, false);
        if (only_changes)
            changes_find(&tracker, report);
        if (only_changes && !report->change_count && !stands_alone)
            continue;
        if (output_path) {
            report_write(destination(), format, report, true);
            report_write(&file_text, format, report, false);
            replace_output_file();
        } else if (!stands_alone) {
            report_write(&output, format, report, false);
        }
        output_flush_if_large();
        if (report->change_count)
            changes_keep(&tracker, report);
    }
    if (stands_alone && !output_path && report->findings)
        report_write(&output, format, report, false);
}

static void print_incidents(struct schedule *schedule, struct report *report,
                            enum table_style style)
{
    static struct incidents incidents;
    incidents.grace = digest_grace(report->pacing, schedule->every);
    struct summary_writer writer = {{style, &output}, report->pacing, report->query};
    summary_begin(&writer);
    for (bool goes_on = true; goes_on;) {
        goes_on = program_goes_on(schedule_next(schedule, report, NEVER));
        for (struct incident ended;
             incidents_take_ended(&incidents, goes_on ? report_time(report) : NEVER, &ended);
             incident_free(&ended))
            summary_write(&writer, &ended);
        if (goes_on) {
            warn_of_troubles(report, false);
            incidents_add(&incidents, report);
        }
    }
    summary_end(&writer, report->line.slide.updates);
}

static void write_drawing(struct digest *digest, struct whole_input *whole)
{
    digest_finish(digest);
    if (format == FORMAT_HTML)
        page_write(destination(), digest, whole);
    else
        dot_write(destination(), digest);
    replace_output_file();
    digest_free(digest);
}

/* The graph of a live stream is of the present. */
static void draw_run(struct schedule *schedule, struct report *report)
{
    static struct digest digest;
    static struct whole_input whole;
    program_check(!overview_path || page_read_whole_input(&whole, overview_path));
    bool is_live = false;
    digest_start(&digest, report, schedule->every);
    while (program_goes_on(schedule_next(schedule, report, NEVER))) {
        warn_of_troubles(report, false);
        is_live = format == FORMAT_DOT && (is_live || report_is_live(report));
        if (output_path || !is_live)
            digest_add(&digest, report);
        if (output_path && is_live) {
            write_drawing(&digest, nullptr);
            digest_start(&digest, report, schedule->every);
        }
    }
    if (is_live && report->findings)
        digest_add(&digest, report);
    if (report->findings)
        write_drawing(&digest, overview_path ? &whole : nullptr);
}

static void check_options(bool on_terminal)
{
    if (full_screen && (format >= 0 || output_path || only_changes || summarising))
        program_misuse("--top cannot be combined with --format, --output, --changes or --summary");
    if (full_screen && !on_terminal)
        program_misuse("--top needs a terminal");
    if (summarising &&
        (output_path || only_changes || format == FORMAT_PROM || format == FORMAT_DOT))
        program_misuse("--summary cannot be combined with --output or --changes, or with the "
                       "formats prom and dot");
    if (overview_path && format != FORMAT_HTML)
        program_misuse("--overview is for --format html");
}

static void check_results(const struct report *report, int64_t interval)
{
    if ((only_changes || summarising) && !pair_query_has_threshold(report->query))
        program_misuse("--%s needs groups: give cms-pairs --tau or --cosine, --shared or --jaccard",
                       only_changes ? "changes" : "summary");
    if ((only_changes || summarising) && report->query->reach)
        program_misuse("--%s follows groups of servers, and would miss the clients of --reach: "
                       "leave one of them out",
                       only_changes ? "changes" : "summary");
    if (format == FORMAT_DOT && !report->query->list)
        program_misuse("--format dot needs pairs to draw: give cms-pairs --list all");
    if (interval > report->pacing->window && report->pacing->clock != STREAM_UNTIMED &&
        (only_changes || summarising || isatty(STDERR_FILENO)))
        program_warn("reports see only %.10g s of each %.10g: to miss nothing, lengthen --window",
                     time_in_seconds(report->pacing->window), time_in_seconds(interval));
}

int main(int argc, char **argv)
{
    static struct schedule schedule;
    char **files = options_parse(&command, argc, argv);
    bool on_terminal = isatty(STDOUT_FILENO);
    check_options(on_terminal);
    if (format < 0)
        format = on_terminal && !output_path ? TABLE_ALIGNED : TABLE_TSV;
    int chosen = format; /* the analyser takes any call to undo the line above */

    program_check(schedule_open(&schedule, files[0], every));
    schedule.with_gaps = only_changes;
    struct report report = {&schedule.results.lines.pacing, &schedule.results.query,
                            .is_watched = output_path, .shows_changes = only_changes};
    check_results(&report, schedule.every);
    if (summarising || format == FORMAT_HTML)
        interrupt_allow();

    if (full_screen)
        program_check(top_run(&schedule, &report));
    else if (chosen >= FORMAT_DOT)
        draw_run(&schedule, &report);
    else if (summarising)
        print_incidents(&schedule, &report, (enum table_style)chosen);
    else
        print_reports(&schedule, &report);
    output_flush();
    if (report.findings)
        warn_of_troubles(&report, true);
    program_check(schedule_close(&schedule));
    return output_close();
}
