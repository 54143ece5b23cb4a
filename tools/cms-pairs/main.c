/* cms-pairs: counts the similar pairs of servers in each snapshot that cms-sketch publishes. */
#include "base/clock.h"
#include "base/io/escape.h"
#include "base/io/output.h"
#include "base/number.h"
#include "base/program.h"
#include "sketch/pairs/pairs.h"
#include "wire/results.h"
#include "wire/segment/segment_reader.h"

#include <stdlib.h>

enum { ESTIMATOR_CORRECTED, ESTIMATOR_MIN };

static struct results_writer writer = {.query.tau = PAIRS_NO_TAU};
static int estimator;
static int64_t every = NEVER;

static const struct option_spec options[] = {
    PAIR_OPTIONS(writer.query),
    PAIR_DETAIL_OPTION(writer.query),
    {"every", "DURATION",
     "give only the results that cms-report needs at this --every, or with 0 at its default",
     OPTION_DURATION, &every, 0, 1e10, .reach = OPTION_BY_HAND},
    {"estimator", "corrected|min", "go by held counts (the default), or by the textbook estimate",
     OPTION_CHOICE, &estimator},
    {},
};

static const struct command command = {
    "cms-pairs",
    "--tau T [OPTION...]",
    "Counts the pairs of servers that share their clients, from the sketches of "
    "cms-sketch.\n" PAIR_SIMILARITY_HELP,
    "cms-parse trace.csv | cms-sketch | cms-pairs --tau 3000 --list 10 | cms-report",
    options,
};

static struct line_reader lines;
static struct segment_reader segment;
static struct pair_finder *finder;

/* A killed sketcher cannot remove its segment. Its pipe may close a moment before its lock goes. */
static void remove_abandoned_segment(void)
{
    int64_t patience = lines.input.ended ? 200 * MILLISECOND : 0;
    int64_t deadline = clock_steady() + patience;
    while (segment.segment.descriptor >= 0 && clock_steady() < deadline &&
           segment_is_locked(&segment.segment, SEGMENT_WRITER_BYTE, 1))
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, nullptr);
    segment_remove_if_abandoned(segment.segment.name);
}

static void join_sketcher(void)
{
    struct slice fields;
    program_check(lines_open(&lines, nullptr, SNAPSHOT_LINES, "cms-sketch", &fields));
    struct slice name = lines_field(fields, "segment");
    program_check(segment_open(&segment, escape_undo_word(name, (char *)name.data)));
    atexit(remove_abandoned_segment);
    program_check(segment_take_seat(&segment));
}

static bool has_changed; /* since the findings were last worked out */

/* Takes in the snapshot, unless the line names the same one as the last. */
static void take_in(struct slice fields, struct place *place)
{
    uint64_t last = place->number;
    if (!number_parse_count(lines_field(fields, "snapshot"), &place->number) || !place->number)
        program_check(lines_malformed(&lines, "it names no snapshot"));
    if (place->number == last)
        return;
    if (!number_parse_count(lines_field(fields, "offset"), &place->offset) ||
        !number_parse_count(lines_field(fields, "size"), &place->size))
        program_check(lines_malformed(&lines, "it needs an offset and a size"));
    const struct snapshot *snapshot = segment_acquire(&segment, place);
    bool applied = snapshot && pairs_apply(finder, snapshot);
    program_check(segment_release(&segment, place) && applied);
    has_changed = true;
}

static void write_result(const struct slide_line *line)
{
    if (has_changed)
        results_find(&writer, finder);
    has_changed = false;
    results_write_slide(&writer, line);
}

/* Reports need the first slide too, and one that may stand in for one that was skipped. */
static bool is_needed(const struct slide_line *line, const struct slide_line *last)
{
    return every == NEVER || !last || line->skipped > last->skipped ||
           line->slide.time % pacing_interval(&lines.pacing, every) == 0;
}

/* They also need the last slide before a gap, and the last that had rows. */
static bool ends_a_stretch(const struct slide_line *last, bool had_rows,
                           const struct slide_line *next)
{
    return next->slide.time - last->slide.time > lines.pacing.slide ||
           (had_rows && next->slide.updates == last->slide.updates);
}

static void follow_slides(void)
{
    static struct buffer missing;
    struct place place = {};
    struct slide_line line;
    struct slide_line last = {};
    bool last_waits = false;
    bool had_rows = false;
    struct slice fields;
    for (enum line_step step; (step = lines_next(&lines, &line, &fields)) != LINE_NO_MORE;) {
        program_check(step != LINE_FAILED);
        if (step == LINE_END) {
            if (last_waits)
                write_result(&last);
            last_waits = false;
            lines_write_end(&output);
        } else {
            if (last_waits && ends_a_stretch(&last, had_rows, &line))
                write_result(&last);
            had_rows = line.slide.updates > last.slide.updates;
            last_waits = !is_needed(&line, place.number ? &last : nullptr);
            take_in(fields, &place);
            if (!last_waits)
                write_result(&line);
            last = slide_line_kept(&line, &missing);
        }
        if (lines.pacing.clock == STREAM_ARRIVAL)
            output_flush();
        output_flush_if_large();
    }
}

int main(int argc, char **argv)
{
    options_parse(&command, argc, argv);
    writer.query.textbook = estimator == ESTIMATOR_MIN;
    if (!pair_query_check(&writer.query))
        program_misuse("%s", error_message());
    memory_set_budget(
        0, "ask for a shorter --list, or give cms-sketch a lower --hold or a larger --epsilon");

    join_sketcher();
    writer.origin = lines.origin;
    results_write_header(&output, &writer, &lines.pacing);
    finder = pairs_create(&writer.query, &segment.shape);
    pairs_replica(finder)->held.is_frugal = lines.pacing.clock == STREAM_ARRIVAL;
    pairs_replica(finder)->held.is_final = pacing_is_one_window(&lines.pacing);
    follow_slides();
    return output_close();
}
