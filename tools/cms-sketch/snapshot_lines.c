#include "snapshot_lines.h"

#include "base/clock.h"
#include "base/io/escape.h"
#include "base/io/output.h"
#include "publisher.h"
#include "wire/lines.h"

struct announcer {
    struct announcing settings;
    const struct source *source;
    struct publisher publisher;
    uint64_t version; /* of the window, when it was last published */
    size_t bytes_unannounced;
    struct slide_line line;
};

static void write_line(struct announcer *announcer, const struct slide *slide)
{
    /* A reader should start on a large snapshot at once, but small ones are better in bulk. */
    constexpr int WORTH_A_WAKE = 1 << 16;
    const struct place *place = &announcer->publisher.latest;
    announcer->line.slide = *slide;
    announcer->line.missing = source_missing(announcer->source);
    lines_begin_slide(&output, &announcer->line);
    lines_add_count(&output, " snapshot=", place->number);
    lines_add_count(&output, " offset=", place->offset);
    lines_add_count(&output, " size=", place->size);
    buffer_add_byte(&output, '\n');
    if (announcer->settings.live || announcer->bytes_unannounced >= WORTH_A_WAKE) {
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
    int64_t deadline =
        announcer->settings.live && !final ? announcer->settings.start + slide->time : NEVER;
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

bool announcer_run(const struct announcing *announcing, const struct sketcher_settings *settings,
                   const struct shape *shape, struct source *source)
{
    static struct announcer announcer;
    struct publisher *publisher = &announcer.publisher;
    announcer = (struct announcer){*announcing, source};
    if (!publisher_open(publisher, announcing->segment_name, shape, &settings->pacing,
                        source->text_clients, (unsigned)announcing->readers))
        return false;
    lines_begin_header(&output, SNAPSHOT_LINES, &settings->pacing);
    buffer_add_string(&output, " segment=");
    escape_word(&output, slice_of(publisher->segment.name));
    buffer_add_byte(&output, '\n');
    output_flush();

    bool succeeded =
        sketcher_run(settings, shape, source, &(struct sketcher_client){&announcer, announce});
    reader_seats_gather(&publisher->seats); /* they need the name to get in */
    publisher_close(publisher);
    return succeeded;
}
