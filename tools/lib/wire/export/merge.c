#include "wire/export/merge.h"

#include "base/clock.h"
#include "base/io/output.h"
#include "base/program.h"
#include "wire/export/merge_input.h"

#include <stdlib.h>

struct imports {
    struct source source;
    struct export_header header;
    const struct feed *first_known;
    int64_t patience;
    int64_t slide_end, deadline; /* of the slide being gathered, or NEVER */
    int64_t reached;
    int64_t next_due; /* on the steady clock: when the slide after `reached` should come */
    bool running;
    struct feed *loaded;
    struct buffer missing;
    struct importer importer;
    size_t count;
    struct feed feeds[];
};

#define EACH_FEED(each, imports)                                                                   \
    for (struct feed * (each) = (imports)->feeds; (each) < (imports)->feeds + (imports)->count;    \
         (each)++)

static bool accept_header(struct imports *imports, struct feed *feed)
{
    if (!imports->first_known) {
        imports->first_known = feed;
        imports->header = feed->header;
    }
    imports->header.live |= feed->header.live;
    return export_match(&imports->header, &feed->header) ||
           error_set("%s and %s cannot be added: %s", imports->first_known->input.name,
                     feed->input.name, error_message());
}

/* Gives an input up, for the reason in error_message(). One site must not stop a live merge. */
static bool lose(struct imports *imports, struct feed *feed, enum step step)
{
    feed->state = FEED_LOST;
    feed->has_frame = false;
    bool goes_on = imports->count > 1 && !feed->input.is_file &&
                   (imports->header.live || !imports->first_known) &&
                   (imports->running || step == STEP_END);
    if (goes_on && step == STEP_FAILED)
        program_warn("%s; going on without it", error_message());
    return goes_on;
}

/* Takes what it can from the bytes at hand, up to one frame. */
static bool digest(struct imports *imports, struct feed *feed)
{
    enum step step = feed_digest(feed);
    if (step == STEP_READY)
        step = accept_header(imports, feed) ? feed_digest(feed) : STEP_FAILED;
    return step == STEP_IDLE || lose(imports, feed, step);
}

/* An input is not read past the slide being gathered, so a fault in it costs no whole slide. */
static bool is_hungry(const struct imports *imports, const struct feed *feed)
{
    return !feed_is_over(feed) && !feed->has_frame && feed->closed < imports->slide_end;
}

/* Reads from the inputs that have no frame, waiting until `deadline` for any of them. */
static bool read_some(struct imports *imports, int64_t deadline)
{
    int *descriptors = memory_zeroed(imports->count, sizeof *descriptors);
    for (size_t i = 0; i < imports->count; i++)
        descriptors[i] =
            is_hungry(imports, &imports->feeds[i]) ? imports->feeds[i].input.descriptor : -1;
    output_flush();
    output_wait_for_any(descriptors, imports->count, deadline);
    memory_free(descriptors);
    EACH_FEED (feed, imports)
        if (is_hungry(imports, feed) &&
            !(input_fill(&feed->input, 0) == STEP_FAILED ? lose(imports, feed, STEP_FAILED)
                                                         : digest(imports, feed)))
            return false;
    return true;
}

static void list_missing(struct imports *imports)
{
    imports->missing.size = 0;
    EACH_FEED (feed, imports)
        feed_add_missing(feed, imports->slide_end != NEVER ? imports->slide_end : imports->reached,
                         &imports->missing);
    buffer_add_byte(&imports->missing, 0);
    imports->source.missing = imports->missing.size > 1 ? imports->missing.data : nullptr;
}

/* An archive of a live run is not in a hurry, however slowly it comes. */
static bool is_in_hurry(const struct imports *imports, int64_t time)
{
    return imports->header.live && imports->patience != NEVER && time != NEVER &&
           time != INT64_MIN && time > clock_read(CLOCK_REALTIME) - NEAR_PRESENT;
}

static void mark_those_ahead(struct imports *imports)
{
    if (!is_in_hurry(imports, imports->reached))
        return;
    int64_t now = clock_read(CLOCK_REALTIME);
    int64_t margin = imports->patience + 2 * imports->header.slide;
    int64_t limit = (now > imports->reached ? now : imports->reached) + margin;
    bool any_in_step = false;
    EACH_FEED (feed, imports)
        any_in_step |= !feed_is_over(feed) && !(feed->has_frame && feed->frame.slide_end > limit);
    EACH_FEED (feed, imports) {
        bool ahead = any_in_step && feed->has_frame && feed->frame.slide_end > limit;
        /* One that was ahead and came first has set the time, and the others now seem behind. */
        bool behind = feed->has_frame && imports->reached > now + margin &&
                      feed->frame.slide_end < imports->reached - margin;
        if ((ahead || behind) && !feed->clock_named)
            program_warn("%s is %.0f s %s the others: check the sites' clocks and time zones",
                         feed_name(feed),
                         time_in_seconds(llabs(feed->frame.slide_end - imports->reached)),
                         ahead ? "ahead of" : "behind");
        feed->ahead = ahead;
        feed->clock_named |= ahead || behind;
    }
}

static struct feed *earliest(struct imports *imports)
{
    struct feed *first = nullptr;
    EACH_FEED (feed, imports)
        if (feed->has_frame && !feed->ahead &&
            (!first || feed->frame.slide_end < first->frame.slide_end))
            first = feed;
    return first;
}

/* Gives the time that inputs must have closed, or NEVER for any, and returns how long to wait. */
static int64_t set_demand(struct imports *imports, int64_t *time)
{
    const struct feed *first = earliest(imports);
    *time = imports->slide_end != NEVER ? imports->slide_end
            : first                     ? first->frame.slide_end
                                        : NEVER;
    if (*time == NEVER)
        return is_in_hurry(imports, imports->reached) ? imports->next_due + imports->patience
                                                      : NEVER;
    bool stale = *time <= imports->reached;
    *time = stale ? imports->reached + 1 : *time;
    if (imports->deadline == NEVER && is_in_hurry(imports, *time) && imports->count > 1)
        imports->deadline =
            clock_steady() + imports->patience + (stale ? imports->header.slide : 0);
    return imports->deadline;
}

/* Reads until the next frame is known to be in hand: every input has one, has closed the slide that
 * is open, or is overdue. An overdue input is not waited for again until it has caught up. If all
 * are silent, it opens the next slide without them. */
static bool gather(struct imports *imports)
{
    EACH_FEED (feed, imports)
        if (is_hungry(imports, feed) && !digest(imports, feed))
            return false;
    for (bool polled = false;; polled = true) {
        int64_t time;
        mark_those_ahead(imports);
        int64_t deadline = set_demand(imports, &time);
        bool timed_out = polled && deadline != NEVER && clock_steady() >= deadline;
        if (timed_out && time == NEVER)
            time = imports->slide_end = imports->reached + imports->header.slide;
        bool awaited = false;
        bool behind = false;
        EACH_FEED (feed, imports) {
            bool lacks = is_hungry(imports, feed) && feed->closed < time;
            bool caught_up = (feed->has_frame ? feed->frame.slide_end : feed->closed) >= time;
            feed->overdue =
                (feed->overdue && !caught_up) || (lacks && timed_out && !feed->input.is_file);
            awaited |= lacks && (!feed->overdue || time == NEVER);
            behind |= lacks;
        }
        if (!awaited && (polled || !behind))
            return true;
        if (!read_some(imports, awaited ? deadline : 0))
            return false;
    }
}

static bool all_are_over(const struct imports *imports)
{
    for (size_t i = 0; i < imports->count; i++)
        if (!feed_is_over(&imports->feeds[i]))
            return false;
    return true;
}

static enum step next_batch(struct source *source, const struct batch **batch)
{
    struct imports *imports = (struct imports *)source;
    *batch = &imports->importer.batch;
    for (;;) {
        struct feed *loaded = imports->loaded;
        enum step step = loaded ? importer_next(&imports->importer, loaded->input.name) : STEP_END;
        if (step == STEP_READY)
            return step;
        if (loaded && (step == STEP_FAILED || !feed_finish_frame(loaded)) &&
            !lose(imports, loaded, STEP_FAILED))
            return STEP_FAILED;
        imports->loaded = nullptr;
        if (!gather(imports))
            return STEP_FAILED;
        list_missing(imports);
        struct feed *first = earliest(imports);
        if (first && first->frame.slide_end <= imports->slide_end) {
            if (imports->slide_end == NEVER && first->frame.slide_end > imports->reached)
                imports->slide_end = first->frame.slide_end;
            imports->loaded = first;
            imports->next_due =
                clock_steady() + (imports->slide_end == NEVER ? imports->header.slide : 0);
            importer_load(&imports->importer, &first->frame);
            continue;
        }
        /* The last slide is left open, for the end of input to close. */
        if (all_are_over(imports))
            return STEP_END;
        importer_tick(&imports->importer, imports->reached = imports->slide_end);
        imports->slide_end = imports->deadline = NEVER;
        imports->next_due += imports->header.slide;
        return STEP_READY;
    }
}

static void close_imports(struct source *source)
{
    struct imports *imports = (struct imports *)source;
    for (size_t i = 0; i < imports->count; i++) {
        input_close(&imports->feeds[i].input);
        buffer_free(&imports->feeds[i].missing);
    }
    importer_free(&imports->importer);
    buffer_free(&imports->missing);
    memory_free(imports);
}

struct source *imports_open(const struct input *inputs, size_t count, int64_t patience)
{
    struct imports *imports = memory_zeroed(1, sizeof *imports + count * sizeof(struct feed));
    imports->source = (struct source){.next = next_batch, .close = close_imports};
    imports->patience = patience;
    imports->slide_end = imports->deadline = NEVER;
    imports->reached = INT64_MIN;
    imports->importer.header = &imports->header;
    for (; imports->count < count; imports->count++)
        imports->feeds[imports->count] = (struct feed){inputs[imports->count], .closed = INT64_MIN};
    if (!gather(imports) || (!imports->first_known && !error_set("no input has anything in it")) ||
        (!imports->header.live && !imports_were_whole(&imports->source))) {
        close_imports(&imports->source);
        return nullptr;
    }
    imports->running = imports->source.stored = true;
    EACH_FEED (feed, imports)
        imports->source.stored &= feed->input.is_file;
    imports->source.clock = imports->header.clock;
    imports->source.text_clients = imports->header.text_clients;
    return &imports->source;
}

const struct export_header *imports_header(const struct source *source)
{
    return source->next == next_batch ? &((const struct imports *)source)->header : nullptr;
}

bool imports_were_whole(const struct source *source)
{
    const struct imports *imports = (const struct imports *)source;
    for (size_t i = 0; i < imports->count; i++)
        if (imports->feeds[i].state == FEED_LOST)
            return error_set("%s stopped before its end", feed_name(&imports->feeds[i]));
    return true;
}
