/* cms-sketch: keeps a count-min sketch for each server over a sliding window, and publishes them in
 * shared memory after every slide. */
#include "base/clock.h"
#include "base/escape.h"
#include "base/output.h"
#include "base/program.h"
#include "publisher.h"
#include "sketch/sketcher.h"
#include "text/requests.h"
#include "wire/lines.h"
#include "wire/records.h"

static struct sketcher_settings settings = SKETCHER_DEFAULTS;
static double epsilon = 0.001;
static double delta = 0.01;
static uint64_t seed = 1;
static uint64_t readers = 1;
static const char *segment_name;

static struct source *source;

static const struct option_spec options[] = {
    SKETCHER_OPTIONS(settings),
    {"epsilon", "E", "error bound: a sketch has e/E columns (0.001)", OPTION_REAL, &epsilon, 1e-6,
     0.99},
    {"delta", "D", "chance of passing the bound: it has ln(1/D) rows (0.01)", OPTION_REAL, &delta,
     1e-12, 0.99},
    {"seed", "N", "chooses the hash functions (1)", OPTION_COUNT, &seed, 0, 2e19},
    {"shm", "NAME", "name of the shared-memory segment (a new one)", OPTION_TEXT, &segment_name},
    {"readers", "N", "how many pair counters to wait for, as behind tee (1)", OPTION_COUNT,
     &readers, 0, SEGMENT_SEATS},
    {0},
};

static const struct command command = {
    "cms-sketch",
    "[OPTION...] [FILE]",
    "Sketches each server's clients over a sliding window, into shared memory.",
    "cms-parse trace.csv | cms-sketch --window 5m --slide 10 | cms-pairs --tau 3000",
    options,
    .most_operands = 1,
};

struct announcer {
    struct publisher publisher;
    bool live;
    int64_t started;
    uint64_t version; /* of the window, when it was last published */
    size_t bytes_unannounced;
    struct slide_line line;
};

static void write_line(struct announcer *announcer, const struct slide *slide)
{
    /* A reader should start on a large snapshot at once, but small ones are better in bulk. */
    enum { WORTH_A_WAKE = 1 << 16 };
    const struct place *place = &announcer->publisher.latest;
    announcer->line.slide = *slide;
    lines_begin_slide(&output, &announcer->line);
    lines_add_count(&output, " snapshot=", place->number);
    lines_add_count(&output, " offset=", place->offset);
    lines_add_count(&output, " size=", place->size);
    buffer_add_byte(&output, '\n');
    if (announcer->live || announcer->bytes_unannounced >= WORTH_A_WAKE) {
        announcer->bytes_unannounced = 0;
        output_flush();
    }
    output_flush_if_large();
}

static bool announce(void *context, const struct slide *slide, struct window *window, bool final)
{
    struct announcer *announcer = context;
    struct publisher *publisher = &announcer->publisher;
    /* Live rows are due now. Those of a recording piped in are early, and can wait until due. */
    int64_t deadline = announcer->live && !final ? announcer->started + slide->time : NEVER;
    enum step step = deadline == NEVER || deadline > clock_steady() || output_has_room()
                         ? STEP_READY
                         : STEP_IDLE;
    if (step == STEP_READY &&
        (!publisher->latest.number || announcer->version != window_version(window))) {
        step = publisher_put(publisher, window_snapshot(window), deadline);
        if (step == STEP_READY)
            announcer->version = window_version(window);
        announcer->bytes_unannounced += publisher->latest.size;
    }
    announcer->line.skipped += step == STEP_IDLE;
    publisher_set_status(publisher, step == STEP_READY ? slide : &announcer->line.slide,
                         announcer->line.skipped);
    if (step == STEP_READY)
        write_line(announcer, slide);
    if (step == STEP_READY && final) {
        lines_write_end(&output);
        output_flush();
        announcer->line.after_end = true;
    }
    return step != STEP_FAILED;
}

static void start_announcing(struct announcer *announcer, const struct shape *shape)
{
    struct publisher *publisher = &announcer->publisher;
    settings.pacing.clock = source->clock;
    announcer->live = source->clock == STREAM_ARRIVAL && !source->stored;
    program_check(publisher_open(publisher, segment_name, shape, &settings.pacing,
                                 source->text_clients, (unsigned)readers));
    lines_begin_header(&output, SNAPSHOT_LINES, &settings.pacing);
    buffer_add_string(&output, " segment=");
    escape_word(&output, slice_of(publisher->segment.name));
    buffer_add_byte(&output, '\n');
    output_flush();
}

int main(int argc, char **argv)
{
    static struct announcer announcer;
    announcer.started = clock_steady();
    char **files = options_parse(&command, argc, argv);
    if (!pacing_check(&settings.pacing))
        program_misuse("%s", error_message());
    memory_set_budget(settings.memory, "raise --epsilon or --slide, shorten --window, or raise "
                                       "--memory if the machine has more");
    struct shape shape = shape_for(epsilon, delta, seed, (uint32_t)settings.heavy_clients);

    source = requests_open_records(files[0], records_are_binary, records_open);
    program_check(source);
    start_announcing(&announcer, &shape);
    program_check(
        sketcher_run(&settings, &shape, source, &(struct sketcher_client){&announcer, announce}));

    audience_gather(&announcer.publisher.audience); /* they need the name to get in */
    publisher_close(&announcer.publisher);
    source->close(source);
    return output_close();
}
