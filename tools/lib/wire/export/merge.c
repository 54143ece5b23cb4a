#include "wire/export/merge.h"

#include "base/clock.h"
#include "base/io/output.h"
#include "base/program.h"
#include "base/rows/front.h"
#include "wire/export/merge_input.h"

#include <stdlib.h>

struct merge {
    struct source source;
    struct export_header header;
    const struct merge_input *first_known;
    int64_t patience;
    int64_t slide_end, deadline; /* of the slide being gathered, or NEVER */
    int64_t reached;
    int64_t next_due; /* on the unhindered clock: when the slide after `reached` should come */
    bool running;
    struct merge_input *loaded;
    struct buffer missing;
    struct export_reader reader;
    size_t count;
    struct merge_input feeds[];
};

#define EACH_FEED(each, merge)                                                                     \
    for (typeof (&*(merge)->feeds)(each) = (merge)->feeds;                                         \
         (each) < (merge)->feeds + (merge)->count; (each)++)

static bool accept_header(struct merge *merge, struct merge_input *feed)
{
    if (!merge->first_known) {
        merge->first_known = feed;
        merge->header = feed->header;
    }
    merge->header.live |= feed->header.live;
    return export_match(&merge->header, &feed->header) ||
           error_set("%s and %s cannot be added: %s", merge->first_known->input.name,
                     feed->input.name, error_message());
}

/* Gives an input up, for the reason in error_message(). One site must not stop a live merge. */
static bool lose(struct merge *merge, struct merge_input *feed, enum step step)
{
    feed->state = FEED_LOST;
    feed->has_frame = false;
    bool goes_on = merge->count > 1 && !feed->input.is_file &&
                   (merge->header.live || !merge->first_known) &&
                   (merge->running || step == STEP_END);
    if (goes_on && step == STEP_FAILED)
        program_warn("%s; going on without it", error_message());
    return goes_on;
}

/* Streams cannot be compared whole, but a site that has a name does not send one frame twice. */
static bool is_second_stream(const struct merge *merge, const struct merge_input *feed)
{
    EACH_FEED (other, merge)
        if (other != feed && *feed->header.name && !(feed->input.is_file && other->input.is_file) &&
            other->first_rows == feed->first_rows && !strcmp(other->header.name, feed->header.name))
            return true;
    return false;
}

/* Takes what it can from the bytes at hand, up to one frame. */
static bool digest(struct merge *merge, struct merge_input *feed)
{
    enum step step = merge_input_digest(feed);
    if (step == STEP_READY)
        step = accept_header(merge, feed) ? merge_input_digest(feed) : STEP_FAILED;
    if (step == STEP_IDLE && feed->has_frame && !feed->first_rows &&
        export_frame_has_rows(&feed->frame)) {
        feed->first_rows = hash_bytes(feed->frame.rest.rest, (uint64_t)feed->frame.pane) | 1;
        if (is_second_stream(merge, feed)) {
            error_record("%s repeats what %s has sent, so its rows would count twice",
                         feed->input.name, feed->header.name);
            step = STEP_FAILED;
        }
    }
    return step == STEP_IDLE || lose(merge, feed, step);
}

/* An input is not read past the slide being gathered, so a fault in it costs no whole slide. */
static bool is_hungry(const struct merge *merge, const struct merge_input *feed)
{
    return !merge_input_is_over(feed) && !feed->has_frame && feed->closed < merge->slide_end;
}

/* Reads from the inputs that have no frame, waiting until `deadline` for any of them. */
static bool read_some(struct merge *merge, int64_t deadline)
{
    int *descriptors = memory_zeroed(merge->count, sizeof *descriptors);
    for (size_t i = 0; i < merge->count; i++)
        descriptors[i] = is_hungry(merge, &merge->feeds[i]) ? merge->feeds[i].input.descriptor : -1;
    output_flush();
    output_wait_for_any(descriptors, merge->count,
                        deadline == NEVER ? NEVER
                                          : deadline - output_unhindered_clock() + clock_steady());
    memory_free(descriptors);
    EACH_FEED (feed, merge)
        if (is_hungry(merge, feed) &&
            !(input_fill(&feed->input, 0) == STEP_FAILED ? lose(merge, feed, STEP_FAILED)
                                                         : digest(merge, feed)))
            return false;
    return true;
}

static void list_missing(struct merge *merge)
{
    merge->missing.size = 0;
    EACH_FEED (feed, merge)
        merge_input_add_missing(feed, merge->slide_end != NEVER ? merge->slide_end : merge->reached,
                                &merge->missing);
    buffer_add_byte(&merge->missing, 0);
    merge->source.missing = merge->missing.size > 1 ? merge->missing.data : nullptr;
}

/* An archive of a live run is not in a hurry, however slowly it comes. */
static bool is_in_hurry(const struct merge *merge, int64_t time)
{
    return merge->header.live && merge->patience != NEVER && time != NEVER && time != INT64_MIN &&
           (time > clock_read(CLOCK_REALTIME) || front_is_live(time, clock_read(CLOCK_REALTIME)));
}

static void mark_those_ahead(struct merge *merge)
{
    int64_t now = clock_read(CLOCK_REALTIME);
    if (!is_in_hurry(merge, merge->reached == INT64_MIN ? now : merge->reached))
        return;
    int64_t margin = merge->patience + 2 * merge->header.slide;
    int64_t limit = (now > merge->reached ? now : merge->reached) + margin;
    size_t ahead_count = 0;
    size_t in_step = 0;
    size_t unheard = 0;
    EACH_FEED (feed, merge) {
        bool is_ahead = feed->has_frame && feed->frame.slide_end > limit;
        bool is_unheard = !feed->has_frame && feed->closed == INT64_MIN;
        ahead_count += is_ahead;
        unheard += is_unheard && !merge_input_is_over(feed);
        in_step += !is_ahead && !is_unheard && !merge_input_is_over(feed);
    }
    bool held_back = ahead_count && !front_follows_sites(ahead_count, in_step, unheard);
    if (held_back && !in_step && merge->reached == INT64_MIN) {
        merge->reached = time_round_down(now, merge->header.slide);
        merge->next_due = output_unhindered_clock() + merge->header.slide;
    }
    EACH_FEED (feed, merge) {
        bool ahead = held_back && feed->has_frame && feed->frame.slide_end > limit;
        /* Those that were ahead have set the time, and the others now seem behind. */
        bool behind = feed->has_frame && merge->reached > now + margin &&
                      feed->frame.slide_end < merge->reached - margin;
        if ((ahead || behind) && !feed->clock_named)
            program_warn(
                "%s is %.0f s %s the others: check the sites' clocks and time zones",
                merge_input_name(feed),
                time_in_seconds(llabs(feed->frame.slide_end -
                                      (merge->reached == INT64_MIN ? now : merge->reached))),
                ahead ? "ahead of" : "behind");
        feed->ahead = ahead;
        feed->clock_named |= ahead || behind;
    }
}

static struct merge_input *earliest(struct merge *merge)
{
    struct merge_input *first = nullptr;
    EACH_FEED (feed, merge)
        if (feed->has_frame && !feed->ahead &&
            (!first || feed->frame.slide_end < first->frame.slide_end))
            first = feed;
    return first;
}

/* Gives the time that inputs must have closed, or NEVER for any, and returns how long to wait. */
static int64_t set_demand(struct merge *merge, int64_t *time)
{
    const struct merge_input *first = earliest(merge);
    *time = merge->slide_end != NEVER ? merge->slide_end : first ? first->frame.slide_end : NEVER;
    if (*time == NEVER)
        return is_in_hurry(merge, merge->reached) ? merge->next_due + merge->patience : NEVER;
    bool stale = *time <= merge->reached;
    *time = stale ? merge->reached + 1 : *time;
    if (merge->deadline == NEVER && is_in_hurry(merge, *time) && merge->count > 1)
        merge->deadline =
            output_unhindered_clock() + merge->patience + (stale ? merge->header.slide : 0);
    return merge->deadline;
}

/* Reads until the next frame is known to be in hand: every input has one, has closed the slide that
 * is open, or is overdue. An overdue input is not waited for again until it has caught up. If all
 * are silent, it opens the next slide without them. */
static bool gather(struct merge *merge)
{
    EACH_FEED (feed, merge)
        if (is_hungry(merge, feed) && !digest(merge, feed))
            return false;
    for (bool polled = false;; polled = true) {
        int64_t time;
        mark_those_ahead(merge);
        int64_t deadline = set_demand(merge, &time);
        bool timed_out = polled && deadline != NEVER && output_unhindered_clock() >= deadline;
        if (timed_out && time == NEVER)
            time = merge->slide_end = merge->reached + merge->header.slide;
        bool awaited = false;
        bool behind = false;
        EACH_FEED (feed, merge) {
            bool lacks = is_hungry(merge, feed) && feed->closed < time;
            bool caught_up = (feed->has_frame ? feed->frame.slide_end : feed->closed) >= time;
            feed->overdue =
                (feed->overdue && !caught_up) || (lacks && timed_out && !feed->input.is_file);
            awaited |= lacks && (!feed->overdue || time == NEVER);
            behind |= lacks;
        }
        if (!awaited && (polled || !behind))
            return true;
        if (!read_some(merge, awaited ? deadline : 0))
            return false;
    }
}

static bool all_are_over(const struct merge *merge)
{
    for (size_t i = 0; i < merge->count; i++)
        if (!merge_input_is_over(&merge->feeds[i]))
            return false;
    return true;
}

static enum step next_batch(struct source *source, const struct batch **batch)
{
    struct merge *merge = (struct merge *)source;
    *batch = &merge->reader.batch;
    for (;;) {
        struct merge_input *loaded = merge->loaded;
        enum step step = loaded ? export_reader_next(&merge->reader, loaded->input.name) : STEP_END;
        if (step == STEP_READY)
            return step;
        if (loaded && (step == STEP_FAILED || !merge_input_finish_frame(loaded)) &&
            !lose(merge, loaded, STEP_FAILED))
            return STEP_FAILED;
        merge->loaded = nullptr;
        if (!gather(merge))
            return STEP_FAILED;
        list_missing(merge);
        struct merge_input *first = earliest(merge);
        if (first && first->frame.slide_end <= merge->slide_end) {
            if (merge->slide_end == NEVER && first->frame.slide_end > merge->reached)
                merge->slide_end = first->frame.slide_end;
            merge->loaded = first;
            merge->next_due =
                output_unhindered_clock() + (merge->slide_end == NEVER ? merge->header.slide : 0);
            export_reader_load(&merge->reader, &first->frame);
            continue;
        }
        /* The last slide is left open, for the end of input to close. */
        if (all_are_over(merge))
            return STEP_END;
        export_reader_tick(&merge->reader, merge->reached = merge->slide_end);
        merge->slide_end = merge->deadline = NEVER;
        merge->next_due += merge->header.slide;
        return STEP_READY;
    }
}

static void close_merge(struct source *source)
{
    struct merge *merge = (struct merge *)source;
    for (size_t i = 0; i < merge->count; i++) {
        input_close(&merge->feeds[i].input);
        buffer_free(&merge->feeds[i].missing);
    }
    export_reader_free(&merge->reader);
    buffer_free(&merge->missing);
    memory_free(merge);
}

struct source *merge_open(const struct input *inputs, size_t count, int64_t patience)
{
    struct merge *merge = memory_zeroed(1, sizeof *merge + count * sizeof(struct merge_input));
    merge->source = (struct source){.next = next_batch, .close = close_merge};
    merge->patience = patience;
    merge->slide_end = merge->deadline = NEVER;
    merge->reached = INT64_MIN;
    merge->reader.header = &merge->header;
    for (; merge->count < count; merge->count++)
        merge->feeds[merge->count] =
            (struct merge_input){inputs[merge->count], .closed = INT64_MIN};
    if (!gather(merge) || (!merge->first_known && !error_set("no input has anything in it")) ||
        (!merge->header.live && !merge_was_whole(&merge->source))) {
        close_merge(&merge->source);
        return nullptr;
    }
    merge->running = merge->source.stored = true;
    EACH_FEED (feed, merge)
        merge->source.stored &= feed->input.is_file;
    merge->source.clock = merge->header.clock;
    merge->source.text_clients = merge->header.text_clients;
    return &merge->source;
}

const struct export_header *merge_header(const struct source *source)
{
    return source->next == next_batch ? &((const struct merge *)source)->header : nullptr;
}

bool merge_was_whole(const struct source *source)
{
    const struct merge *merge = (const struct merge *)source;
    for (size_t i = 0; i < merge->count; i++)
        if (merge->feeds[i].state == FEED_LOST)
            return error_set("%s stopped before its end", merge_input_name(&merge->feeds[i]));
    return true;
}
