#include "wire/imports.h"

#include "base/clock.h"
#include "base/escape.h"
#include "base/output.h"
#include "wire/importer.h"
#include "wire/records.h"

enum feed_state { FEED_NEW, FEED_NEEDS_HEADER, FEED_FLOWING, FEED_ENDED, FEED_LOST };

struct feed {
    struct input input;
    enum feed_state state;
    struct export_header header;
    bool has_frame, overdue;
    struct export_frame frame;
    int64_t closed;        /* it has sent all it has up to this time */
    struct buffer missing; /* as it says itself */
};

struct imports {
    struct source source;
    struct export_header header;
    const struct feed *first_known;
    int64_t patience;
    int64_t slide_end, deadline; /* of the slide being gathered, or NEVER */
    int64_t reached;
    struct feed *loaded;
    struct buffer missing;
    struct importer importer;
    size_t count;
    struct feed feeds[];
};

static bool is_over(const struct feed *feed)
{
    return feed->state >= FEED_ENDED;
}

static bool accept_header(struct imports *imports, struct feed *feed, struct slice body)
{
    if (!export_read_header(body, &feed->header))
        return error_set("%s is damaged: its parameters are impossible", feed->input.name);
    if (!imports->first_known) {
        imports->first_known = feed;
        imports->header = feed->header;
    }
    imports->header.live |= feed->header.live;
    feed->state = FEED_FLOWING;
    return export_match(&imports->header, &feed->header) ||
           error_set("%s and %s cannot be added: %s", imports->first_known->input.name,
                     feed->input.name, error_message());
}

/* Takes what it can from the bytes at hand, up to one frame. */
static bool digest(struct imports *imports, struct feed *feed)
{
    struct slice body;
    enum step step = STEP_READY;
    if (feed->state == FEED_NEW &&
        (step = frames_take_magic(&feed->input, EXPORT_MAGIC, "an export")) == STEP_READY)
        feed->state = FEED_NEEDS_HEADER;
    if (feed->state == FEED_NEEDS_HEADER &&
        (step = frame_take(&feed->input, &body)) == STEP_READY &&
        !accept_header(imports, feed, body))
        return false;
    if (feed->state == FEED_FLOWING && !feed->has_frame &&
        (step = frame_take(&feed->input, &body)) == STEP_READY) {
        feed->has_frame = true;
        if (!export_frame_parse(body, &feed->frame))
            return error_set("%s is damaged: a frame cannot be read", feed->input.name);
    }
    if (step != STEP_IDLE || !feed->input.ended)
        return step != STEP_FAILED;
    feed->state = FEED_LOST;
    return (imports->count > 1 && !feed->input.is_file &&
            (imports->header.live || !imports->first_known)) ||
           error_set("%s stops before its end: it was cut short, or its writer was killed",
                     feed->input.name);
}

/* An input is not read past the slide being gathered, so a fault in it costs no whole slide. */
static bool is_hungry(const struct imports *imports, const struct feed *feed)
{
    return !is_over(feed) && !feed->has_frame && feed->closed < imports->slide_end;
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
    for (struct feed *feed = imports->feeds; feed < imports->feeds + imports->count; feed++)
        if (is_hungry(imports, feed) &&
            (input_fill(&feed->input, 0) == STEP_FAILED || !digest(imports, feed)))
            return false;
    return true;
}

static void add_missing(struct buffer *out, const struct feed *feed)
{
    bool itself = feed->overdue || feed->state == FEED_LOST;
    if (!itself && !feed->missing.size)
        return;
    buffer_add_string(out, out->size ? "," : "");
    if (itself)
        escape_word(out, slice_of(*feed->header.name ? feed->header.name : feed->input.name));
    else
        buffer_add_slice(out, buffer_slice(&feed->missing));
}

static void list_missing(struct imports *imports)
{
    imports->missing.size = 0;
    for (size_t i = 0; i < imports->count; i++)
        add_missing(&imports->missing, &imports->feeds[i]);
    buffer_add_byte(&imports->missing, 0);
    imports->source.missing = imports->missing.size > 1 ? imports->missing.data : NULL;
}

static bool finish_frame(struct imports *imports)
{
    struct feed *feed = imports->loaded;
    imports->loaded = NULL;
    feed->has_frame = false;
    feed->missing.size = 0;
    buffer_add_slice(&feed->missing, feed->frame.missing);
    if (feed->frame.flags & EXPORT_CLOSES)
        feed->closed = feed->frame.slide_end;
    if (!(feed->frame.flags & EXPORT_FINAL))
        return true;
    feed->state = FEED_ENDED;
    feed->overdue = false;
    return !(feed->input.is_file ? input_require(&feed->input, 1) == STEP_READY
                                 : input_unread(&feed->input).size) ||
           error_set("%s goes on after its end: join exports with cms-merge, not cat",
                     feed->input.name);
}

static struct feed *earliest(struct imports *imports)
{
    struct feed *first = NULL;
    for (struct feed *feed = imports->feeds; feed < imports->feeds + imports->count; feed++)
        if (feed->has_frame && (!first || feed->frame.slide_end < first->frame.slide_end))
            first = feed;
    return first;
}

/* Reads until the next frame is known to be in hand: every input has one, has closed the slide that
 * is open, or is overdue. An overdue input is not waited for again until it has caught up. */
static bool gather(struct imports *imports)
{
    struct feed *end = imports->feeds + imports->count;
    for (struct feed *feed = imports->feeds; feed < end; feed++)
        if (is_hungry(imports, feed) && !digest(imports, feed))
            return false;
    for (bool polled = false;; polled = true) {
        const struct feed *first = earliest(imports);
        int64_t time = imports->slide_end != NEVER ? imports->slide_end
                       : first                     ? first->frame.slide_end
                                                   : NEVER;
        bool stale = time <= imports->reached;
        time = stale ? imports->reached + 1 : time;
        if (time != NEVER && imports->deadline == NEVER && imports->header.live &&
            imports->count > 1)
            imports->deadline =
                clock_steady() + imports->patience + (stale ? imports->header.slide : 0);
        bool timed_out =
            polled && imports->deadline != NEVER && clock_steady() >= imports->deadline;
        bool awaited = false;
        bool behind = false;
        for (struct feed *feed = imports->feeds; feed < end; feed++) {
            bool lacks = is_hungry(imports, feed) && feed->closed < time;
            bool caught_up = (feed->has_frame ? feed->frame.slide_end : feed->closed) >= time;
            feed->overdue = (feed->overdue && !caught_up) || (lacks && timed_out);
            awaited |= lacks && (!feed->overdue || time == NEVER);
            behind |= lacks;
        }
        if (!awaited && (polled || !behind))
            return true;
        if (!read_some(imports, awaited ? imports->deadline : 0))
            return false;
    }
}

static bool all_are_over(const struct imports *imports)
{
    for (size_t i = 0; i < imports->count; i++)
        if (!is_over(&imports->feeds[i]))
            return false;
    return true;
}

static enum step next_batch(struct source *source, const struct batch **batch)
{
    struct imports *imports = (struct imports *)source;
    *batch = &imports->importer.batch;
    for (;;) {
        enum step step = imports->loaded ? importer_next(&imports->importer) : STEP_END;
        if (step == STEP_FAILED)
            error_record("%s is damaged: a frame cannot be read", imports->loaded->input.name);
        if (step != STEP_END)
            return step;
        if (imports->loaded && !finish_frame(imports))
            return STEP_FAILED;
        if (!gather(imports))
            return STEP_FAILED;
        list_missing(imports);
        struct feed *first = earliest(imports);
        if (first && first->frame.slide_end <= imports->slide_end) {
            if (imports->slide_end == NEVER && first->frame.slide_end > imports->reached)
                imports->slide_end = first->frame.slide_end;
            imports->loaded = first;
            importer_load(&imports->importer, &first->frame);
            continue;
        }
        /* The last slide is left open, for the end of input to close. */
        if (all_are_over(imports))
            return STEP_END;
        importer_tick(&imports->importer, imports->reached = imports->slide_end);
        imports->slide_end = imports->deadline = NEVER;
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
        return NULL;
    }
    imports->source.clock = imports->header.clock;
    imports->source.text_clients = imports->header.text_clients;
    return &imports->source;
}

struct source *imports_open_either(struct input *input)
{
    bool is_export = input_require(input, FRAMES_MAGIC_SIZE) != STEP_FAILED &&
                     slice_starts_with(input_unread(input), "\x89"
                                                            "CMSE");
    return is_export ? imports_open(input, 1, 0) : records_open(input);
}

bool imports_settle_pacing(const struct source *source, struct pacing *pacing)
{
    const struct export_header *header = imports_header(source);
    pacing->clock = source->clock;
    pacing->merged = header && header->live;
    pacing->slide = pacing->slide ? pacing->slide : header ? header->slide : SECOND;
    if (header && pacing->slide % header->slide)
        return error_set("--slide must be a multiple of the export's, which is %.10g s",
                         time_in_seconds(header->slide));
    return pacing_check(pacing);
}

const struct export_header *imports_header(const struct source *source)
{
    return source->next == next_batch ? &((const struct imports *)source)->header : NULL;
}

bool imports_were_whole(const struct source *source)
{
    const struct imports *imports = (const struct imports *)source;
    for (size_t i = 0; i < imports->count; i++)
        if (imports->feeds[i].state == FEED_LOST)
            return error_set("%s stopped before its end", imports->feeds[i].input.name);
    return true;
}
