#include "journal.h"

#include "base/clock.h"
#include "base/program.h"
#include "state_file.h"
#include "wire/export/write.h"

#include <unistd.h>

struct journal {
    struct source source;
    struct source *inner;
    struct state_file state;
    bool on_wall_clock;
    struct exporter exporter;

    /* While restoring. */
    const struct batch *first;
    struct input saved;
    bool restored, frame_loaded;
    struct export_reader reader;
};

/* Saved rows go in as late ones, after a tick that opens the present slide. So they count in the
 * window, and the reports of their own time are not made again. */
static enum step next_restored(struct journal *journal)
{
    for (;;) {
        enum step step = journal->frame_loaded
                             ? export_reader_next(&journal->reader, journal->state.path)
                             : STEP_END;
        if (step != STEP_END)
            return step;
        struct slice body;
        struct export_frame frame;
        if ((step = state_file_next(&journal->state, &journal->saved, &body, &frame)) != STEP_READY)
            return step;
        frame.late = 0;
        export_reader_load(&journal->reader, &frame);
        journal->frame_loaded = true;
    }
}

/* A row from before the last saved slide may be late, or may have been read already. */
static bool allow_overlap(const struct journal *journal, int64_t overlap)
{
    error_record("the input starts %.10g s before the last slide in %s, and rows that were read "
                 "before would count twice: give only newer rows, or remove that file",
                 time_in_seconds(overlap), journal->state.path);
    if (!journal->inner->stored)
        program_warn("%s", error_message());
    return !journal->inner->stored;
}

static enum step start_restoring(struct journal *journal)
{
    int64_t saved;
    int64_t slide = journal->state.header.slide;
    if (!state_file_find_newest(&journal->state, &saved))
        return STEP_FAILED;
    enum step step = journal->inner->next(journal->inner, &journal->first);
    if (step != STEP_READY)
        return step;
    int64_t now = journal->first->count ? batch_time(journal->first, 0) : journal->first->time;
    journal->state.newest = time_round_down(now, slide) + slide;
    /* The wall clock may have been set back, and then it is the saved times that are wrong. */
    if (saved > journal->state.newest && !journal->on_wall_clock) {
        if (!allow_overlap(journal, saved - slide - now))
            return STEP_FAILED;
        journal->state.newest = saved;
    }
    export_reader_tick(&journal->reader, journal->state.newest - slide);
    return state_file_compact(&journal->state) &&
                   state_file_read(&journal->state, &journal->saved) &&
                   exporter_take(&journal->exporter, &journal->reader.batch)
               ? STEP_READY
               : STEP_FAILED;
}

static enum step next_batch(struct source *source, const struct batch **batch)
{
    struct journal *journal = (struct journal *)source;
    *batch = &journal->reader.batch;
    if (!journal->first)
        return start_restoring(journal);
    enum step step;
    if (journal->restored) {
        step = journal->inner->next(journal->inner, batch);
    } else if ((step = next_restored(journal)) != STEP_END) {
        return step;
    } else {
        journal->restored = true;
        *batch = journal->first;
        step = STEP_READY;
    }
    source->missing = journal->inner->missing;
    bool saved = step == STEP_READY
                     ? exporter_take(&journal->exporter, *batch)
                     : step == STEP_FAILED || exporter_take(&journal->exporter, nullptr);
    return saved ? step : STEP_FAILED;
}

static void close_journal(struct source *source)
{
    struct journal *journal = (struct journal *)source;
    journal->inner->close(journal->inner);
    input_close(&journal->saved);
    export_reader_free(&journal->reader);
    close(journal->state.descriptor);
}

struct source *journal_open(const char *path, struct source *inner,
                            const struct sketcher_settings *settings,
                            const struct export_header *header, bool on_wall_clock)
{
    static struct journal journal;
    journal = (struct journal){*inner, inner, .on_wall_clock = on_wall_clock};
    journal.source.next = next_batch;
    journal.source.close = close_journal;
    journal.reader.header = &journal.state.header;
    journal.reader.batch.naming = UINT32_MAX / 2; /* unlike any of the inner source's */
    journal.exporter = (struct exporter){.deliver = state_file_append, .context = &journal.state};
    exporter_start(&journal.exporter, settings, &header->shape, inner);
    return state_file_open(&journal.state, path, header, settings->pacing.window) ? &journal.source
                                                                                  : nullptr;
}
