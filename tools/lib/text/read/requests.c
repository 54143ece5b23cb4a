#include "text/read/requests.h"

#include "base/clock.h"
#include "base/io/output.h"
#include "base/program.h"
#include "text/order/reorder.h"
#include "text/read/row_reader.h"
#include "text/read/sorted_read.h"

#include <math.h>

/* In silence, time is passed on at multiples of this. */
constexpr int64_t tick = 100 * MILLISECOND;

/* A trickle is read at most this often. Waking two stages for every row would cost more than all
 * the work on it. */
constexpr int64_t gathering = 20 * MILLISECOND;
constexpr int TRICKLE_ROWS = 256;

struct requests {
    struct source source;
    double rate;
    uint64_t rows;
    int64_t started, last_time; /* on the steady clock, and on the stream's */
    bool has_begun, trickling, ended;

    struct sorter *sorter;
    struct reorder reorder;
    int64_t listened;              /* for timed rows, in all */
    int64_t heard_at, heard_front; /* that when one last came, and the front then */
    bool just_heard, live, tick_due;
    size_t names_kept;

    struct row_reader feed;
    struct batch ordered;
};

static enum step feed_next(struct requests *requests, int64_t deadline)
{
    struct row_reader *feed = &requests->feed;
    if (names_are_too_many(&feed->servers, requests->names_kept)) {
        struct names old = row_reader_rename(feed);
        reorder_rename(&requests->reorder, &old, &feed->servers);
        requests->ordered.naming = feed->batch.naming;
        requests->names_kept = feed->servers.count;
        names_free(&old);
    }
    enum step step = row_reader_next(feed, deadline);
    requests->source.bad = feed->reader.files.bad_lines.count + feed->reader.recording.bad;
    return step;
}

/* Passes over a recording's marks, for when its times are not used as they stand. */
static enum step feed_rows(struct requests *requests, int64_t deadline)
{
    enum step step;
    do
        step = feed_next(requests, deadline);
    while (step == STEP_READY && !requests->feed.batch.count);
    return step;
}

static enum step next_as_it_stands(struct source *source, const struct batch **batch)
{
    struct requests *requests = (struct requests *)source;
    const struct record_reader *reader = &requests->feed.reader;
    if (source->clock == STREAM_UNTIMED && !requests->has_begun && !reader->recording.present &&
        !reader->reading.part_of && reader->reading.purpose == READ_REQUESTS)
        program_warn("%s has no times, so it is one window and one report; cms-parse --rate "
                     "replays it as a stream",
                     reader->text.input.name);
    requests->has_begun = true;
    *batch = &requests->feed.batch;
    return feed_next(requests, NEVER);
}

static enum step next_at_rate(struct source *source, const struct batch **out)
{
    struct requests *requests = (struct requests *)source;
    struct batch *batch = &requests->feed.batch;
    enum step step = feed_rows(requests, NEVER);
    if (step != STEP_READY)
        return step;

    double first = (double)requests->rows;
    double rate = requests->rate;
    requests->rows += batch->count;
    if ((double)requests->rows / rate > time_in_seconds(TIME_LIMIT)) {
        error_record("at this --rate the times run out of range");
        return STEP_FAILED;
    }
    for (int row = 0, count = (int)batch->count; row < count; row++)
        batch->times[row] = time_at_rate(first + row, rate);
    batch->has_times = true;
    *out = batch;
    return STEP_READY;
}

static enum step next_by_arrival(struct source *source, const struct batch **out)
{
    struct requests *requests = (struct requests *)source;
    struct batch *batch = &requests->feed.batch;
    int64_t last = requests->started + requests->last_time;
    int64_t deadline = requests->started + time_round_down(requests->last_time, tick) + tick;
    if (requests->trickling) {
        output_flush();
        /* The last moment before a tick is spent listening, so rows land in their own slide. */
        output_wait_for(-1, last + gathering < deadline - MILLISECOND ? last + gathering
                                                                      : deadline - MILLISECOND);
    }
    enum step step = feed_rows(requests, deadline);
    batch->time = requests->last_time = clock_steady() - requests->started;
    requests->trickling = batch->count && batch->count < TRICKLE_ROWS;
    *out = batch;
    if (step == STEP_IDLE)
        batch->time = time_round_down(batch->time, tick);
    return step == STEP_IDLE ? STEP_READY : step;
}

static enum step next_sorted(struct source *source, const struct batch **batch)
{
    struct requests *requests = (struct requests *)source;
    if (!requests->ended && !sorted_read(&requests->feed, requests->sorter))
        return STEP_FAILED;
    source->bad = requests->feed.reader.files.bad_lines.count;
    requests->ended = true;
    *batch = &requests->ordered;
    return sorter_next(requests->sorter, &requests->ordered);
}

/* When to move time on if no row comes. A replay never does, so it prints the same on every run. */
static int64_t silence_deadline(struct requests *requests)
{
    const struct reorder *reorder = &requests->reorder;
    if (requests->source.stored || reorder->front.time == INT64_MIN)
        return NEVER;
    if (requests->just_heard) {
        int64_t expected = requests->live
                               ? requests->heard_front + requests->listened - requests->heard_at
                               : INT64_MIN;
        requests->heard_front = reorder->front.time > expected ? reorder->front.time : expected;
        requests->heard_at = requests->listened;
        requests->live = front_is_live(requests->heard_front, reorder->front.wall_time);
    }
    int64_t wait = requests->just_heard ? FRONT_SILENCE : tick;
    requests->just_heard = false;
    return requests->live ? clock_steady() + wait : NEVER;
}

static enum step next_held_back(struct source *source, const struct batch **out)
{
    struct requests *requests = (struct requests *)source;
    struct reorder *reorder = &requests->reorder;
    *out = &requests->ordered;
    while (!reorder_release(reorder, &requests->ordered)) {
        if (requests->ended)
            return STEP_END;
        if (requests->tick_due) {
            requests->tick_due = false;
            requests->ordered.time = time_round_down(reorder->front.time - reorder->lateness, tick);
            break;
        }
        int64_t start = output_unhindered_clock();
        enum step step = feed_rows(requests, silence_deadline(requests));
        requests->listened += output_unhindered_clock() - start;
        if (step == STEP_FAILED)
            return step;
        requests->ended = step == STEP_END;
        requests->tick_due = step == STEP_IDLE;
        if (step != STEP_READY) {
            int64_t silence = requests->listened - requests->heard_at - FRONT_SILENCE;
            front_advance(&reorder->front,
                          requests->ended ? NEVER : requests->heard_front + silence);
            continue;
        }
        requests->just_heard = true;
        reorder->front.wall_time = source->stored ? INT64_MIN : clock_read(CLOCK_REALTIME);
        if (reorder_passes(reorder, &requests->feed.batch)) {
            *out = &requests->feed.batch;
            break;
        }
        reorder_offer(reorder, &requests->feed.batch);
    }
    return STEP_READY;
}

static void close_requests(struct source *source)
{
    struct requests *requests = (struct requests *)source;
    if (requests->sorter)
        sorter_destroy(requests->sorter);
    reorder_free(&requests->reorder);
    row_reader_close(&requests->feed);
    buffer_free(&requests->ordered.labels);
    memory_free(requests);
}

static void choose_clock(struct requests *requests, const struct request_settings *settings)
{
    struct source *source = &requests->source;
    const struct row_reader *feed = &requests->feed;
    const struct recording *recording = &feed->reader.recording;
    bool alone = !feed->reader.reading.several_files;
    bool holding = settings->lateness != LATENESS_UNSET;
    source->clock = feed->reader.detected.calendar ? STREAM_CALENDAR : STREAM_TRACE;
    if (settings->rate > 0) {
        source->clock = STREAM_TRACE;
        source->next = next_at_rate;
    } else if (!feed->timed && (source->stored || recording->present)) {
        source->clock = STREAM_UNTIMED;
        source->next = next_as_it_stands;
    } else if (!feed->timed) {
        source->clock = STREAM_ARRIVAL;
        source->next = next_by_arrival;
    } else if (recording->present && alone && !holding) {
        source->clock = recording->clock;
        source->lateness = recording->lateness;
        source->next = next_as_it_stands;
    } else if (!alone || (source->stored && !holding)) {
        requests->sorter = sorter_create();
        source->next = next_sorted;
    } else {
        source->lateness = requests->reorder.lateness = holding ? settings->lateness : 0;
        source->live = !source->stored &&
                       front_is_live(feed->reader.detected.latest, clock_read(CLOCK_REALTIME));
        source->next = next_held_back;
    }
}

static struct source *open_requests(const struct request_settings *settings,
                                    const struct input *first, char **paths)
{
    struct requests *requests = memory_zeroed(1, sizeof *requests);
    struct source *source = &requests->source;
    source->close = close_requests;
    requests->rate = settings->rate;
    requests->rows = settings->first_row;
    requests->started = program_started();
    requests->reorder = reorder_create(0);
    requests->ordered.server_names = &requests->feed.servers;
    if (!row_reader_start(&requests->feed, &settings->reading, first, paths)) {
        close_requests(source);
        return nullptr;
    }
    source->stored = requests->feed.reader.files.stored;
    source->text_clients = requests->feed.reader.reading.text_clients;
    choose_clock(requests, settings);

    return source;
}

struct source *requests_open(const struct request_settings *settings, char **paths)
{
    return open_requests(settings, nullptr, paths);
}

bool requests_are_recorded(const struct source *source)
{
    return ((const struct requests *)source)->feed.reader.recording.present;
}

struct source *requests_open_records(const struct input *input)
{
    struct request_settings settings = REQUEST_DEFAULTS;
    settings.reading.needs_end = true;
    return open_requests(&settings, input, (char *[]){nullptr});
}
