#include "snapshot_lines.h"

#include "base/clock.h"
#include "base/io/escape.h"
#include "base/io/output.h"

static void write_line(struct snapshot_lines *lines, const struct slide *slide)
{
    /* A reader should start on a large snapshot at once, but small ones are better in bulk. */
    constexpr int WORTH_A_WAKE = 1 << 16;
    const struct place *place = &lines->publisher.latest;
    lines->line.slide = *slide;
    lines->line.missing = source_missing(lines->source);
    lines->line.bad = lines->source->bad;
    lines_begin_slide(&output, &lines->line);
    lines_add_count(&output, " snapshot=", place->number);
    lines_add_count(&output, " offset=", place->offset);
    lines_add_count(&output, " size=", place->size);
    buffer_add_byte(&output, '\n');
    if (lines->live || lines->bytes_unannounced >= WORTH_A_WAKE) {
        lines->bytes_unannounced = 0;
        output_flush();
    }
    output_flush_if_large();
}

enum step snapshot_lines_publish(struct snapshot_lines *lines, const struct window *window,
                                 const struct slide *slide)
{
    bool final = slide->place == SLIDE_FINAL;
    struct publisher *publisher = &lines->publisher;
    /* Live rows are due now. Those of a recording piped in are early, and can wait until due. */
    int64_t deadline = lines->live && !final ? lines->start + slide->time : NEVER;
    enum step step = deadline == NEVER || deadline > clock_steady() || output_has_room()
                         ? STEP_READY
                         : STEP_IDLE;
    if (step == STEP_READY && window_has_changed(window)) {
        step = publisher_put(publisher, window, deadline);
        lines->bytes_unannounced += publisher->latest.size;
    }
    lines->line.skipped += step == STEP_IDLE;
    publisher_set_status(publisher, step == STEP_READY ? slide : &lines->line.slide,
                         lines->line.skipped);
    if (step == STEP_READY)
        write_line(lines, slide);
    if (step == STEP_READY && final) {
        lines_write_end(&output);
        output_flush();
    }
    return step;
}

bool snapshot_lines_open(struct snapshot_lines *lines, const struct shape *shape,
                         const struct pacing *pacing, const struct source *source)
{
    struct publisher *publisher = &lines->publisher;
    lines->source = source;
    if (!publisher_open(publisher, lines->segment_name, shape, pacing, source->text_clients,
                        (unsigned)lines->readers))
        return false;
    lines_begin_header(&output, SNAPSHOT_LINES, pacing);
    lines_add_origin(&output, &lines->origin);
    buffer_add_string(&output, " segment=");
    escape_word(&output, slice_of(publisher->segment.name));
    buffer_add_byte(&output, '\n');
    output_flush();

    return true;
}

void snapshot_lines_close(struct snapshot_lines *lines)
{
    reader_seats_gather(&lines->publisher.seats); /* they need the name to get in */
    publisher_close(&lines->publisher);
}
