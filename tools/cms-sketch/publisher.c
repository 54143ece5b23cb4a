#include "publisher.h"

#include "base/clock.h"
#include "base/io/output.h"
#include "wire/segment/packing.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

/* Room for many small snapshots, so that a sparse replay seldom switches between stages. */
constexpr int FIRST_SIZE = 1 << 19;

/* A live reader further behind than this would report stale news. */
constexpr int LIVE_BACKLOG = 4;

static char name_to_remove[SEGMENT_NAME_SIZE];

static void remove_name(void)
{
    if (name_to_remove[0])
        shm_unlink(name_to_remove); /* NOLINT(*signal-handler*,cert-*): only an unlink */
    name_to_remove[0] = 0;
}

static void remove_name_and_die(int signal_number)
{
    remove_name();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

/* Signals wait, so that none comes between the name's making and the means to remove it. */
static bool create_until_the_end(struct segment *segment)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    for (size_t i = 0; i < countof(signals); i++)
        if (signal(signals[i], remove_name_and_die) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    atexit(remove_name);
    bool created = segment_create(segment);
    if (created)
        memcpy(name_to_remove, segment->name, sizeof name_to_remove);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return created;
}

static void sweep(const char *name, void *context)
{
    (void)context;
    segment_remove_if_abandoned(name);
}

/* Reserving the pages now turns a full /dev/shm into an error instead of a later SIGBUS. */
static bool grow(struct segment *segment, size_t size)
{
    memory_charge(size - segment->size);
    int failure;
    do
        failure = posix_fallocate(segment->descriptor, 0, (off_t)size);
    while (failure == EINTR);
    if (failure)
        return error_set("no room for a segment of %.1f MB in /dev/shm (%s): enlarge it, as with "
                         "docker run --shm-size, or lower --hold or raise --epsilon",
                         (double)size / 1e6, strerror(failure));
    return segment_map(segment, size);
}

static bool create(struct segment *segment, const char *name)
{
    char own_name[SEGMENT_NAME_SIZE];
    uint32_t salt = 0; /* process numbers repeat across containers that share /dev/shm */
    if (!name && getrandom(&salt, sizeof salt, 0) < 0)
        return error_set("cannot make a name for the segment: %s", strerror(errno));
    snprintf(own_name, sizeof own_name, SEGMENT_PREFIX "%d-%08x", (int)getpid(), salt);
    if (!segment_set_name(segment, slice_of(name ? name : own_name)))
        return false;
    segment_each(sweep, nullptr);
    segment_remove_if_abandoned(segment->name);
    if (!create_until_the_end(segment))
        return false;
    if (!write_fully(segment->descriptor, SEGMENT_MAGIC, strlen(SEGMENT_MAGIC)))
        return error_set("cannot set up segment %s in /dev/shm: %s", segment->name,
                         strerror(errno));
    return true;
}

bool publisher_open(struct publisher *publisher, const char *name, const struct shape *shape,
                    const struct pacing *pacing, bool text_clients, unsigned readers)
{
    struct segment *segment = &publisher->segment;
    *publisher = (struct publisher){.segment.descriptor = -1,
                                    .seats = reader_seats_expect(segment, readers)};
    if (!create(segment, name) || !grow(segment, FIRST_SIZE))
        return false;
    struct segment_header *header = segment_header(segment);
    header->shape = *shape;
    header->clock = pacing->clock;
    header->text_clients = text_clients;
    header->window = pacing->window;
    header->slide = pacing->slide;
    return true;
}

/* Waits until readers are done with the snapshots before `number`, and gives those up. */
static bool give_up_before(struct publisher *publisher, uint64_t number, int64_t deadline)
{
    if (!publisher->kept.count || number <= publisher->kept.items->number)
        return true;
    if (!reader_seats_wait(&publisher->seats, number, deadline))
        return false;
    size_t dropped = number - publisher->kept.items->number;
    array_drop_first(&publisher->kept, dropped);
    segment_header(&publisher->segment)->oldest_intact = number;
    atomic_thread_fence(memory_order_release); /* before the bytes are overwritten */
    return true;
}

/* Frees the segment up to `end` of the snapshots before `round_start`, which are of one round. */
static bool clear_up_to(struct publisher *publisher, size_t end, uint64_t round_start,
                        int64_t deadline)
{
    const struct place *oldest = publisher->kept.items;
    size_t old =
        publisher->kept.count && round_start > oldest->number ? round_start - oldest->number : 0;
    size_t in_way = 0;
    while (in_way < old && oldest[in_way].offset < end)
        in_way++;
    /* Waiting for half of them, not one, keeps the stages from taking turns at each. */
    return !in_way ||
           give_up_before(publisher, oldest->number + (in_way > old / 2 ? in_way : old / 2),
                          deadline);
}

static void put(struct publisher *publisher, const struct snapshot *snapshot, struct place place)
{
    packing_write(snapshot, &segment_header(&publisher->segment)->shape, place.number,
                  publisher->segment.bytes + place.offset);
}

/* Writes the whole window at the start, for onlookers, and moves the place of its changes to after
 * that. If there are no changes, or too many, the place becomes that of the whole. */
static enum step start_round(struct publisher *publisher, const struct window *window,
                             struct place *place, int64_t deadline)
{
    constexpr size_t MOST_USUAL_ROOM = 12 << 20;
    struct snapshot_maker maker = {};
    const struct snapshot *whole = snapshot_of_whole(&maker, window);
    struct place start = {place->number, SEGMENT_HEADER_SIZE,
                          packing_size(whole, window->context.shape)};
    /* A replay has less time to spend on whole snapshots, and a live run less memory. */
    size_t room = deadline == NEVER ? 3 * start.size : start.size / 4;
    room = room < MOST_USUAL_ROOM             ? room
           : start.size / 4 > MOST_USUAL_ROOM ? start.size / 4
                                              : MOST_USUAL_ROOM;
    size_t after = start.offset + start.size;
    size_t wanted = after + (place->size ? room : 0);
    *place = place->size && place->size <= room + FIRST_SIZE / 2
                 ? (struct place){start.number, after, place->size}
                 : start;
    size_t end = place->offset + place->size;
    wanted = wanted > end ? wanted : end;
    enum step step = STEP_READY;
    if (!give_up_before(publisher, publisher->round_start, deadline) ||
        !clear_up_to(publisher, end, place->number, deadline))
        step = STEP_IDLE;
    else if (wanted > publisher->segment.size && !grow(&publisher->segment, wanted))
        step = STEP_FAILED;
    if (step == STEP_READY) {
        segment_header(&publisher->segment)->round++;
        atomic_thread_fence(memory_order_release);
        publisher->round_start = place->number;
        put(publisher, whole, start);
    }
    snapshot_maker_free(&maker);
    if (deadline != NEVER)
        memory_give_back();
    return step;
}

enum step publisher_put(struct publisher *publisher, const struct window *window, int64_t deadline)
{
    const struct place *latest = &publisher->latest;
    if (deadline != NEVER && latest->number >= LIVE_BACKLOG &&
        !reader_seats_wait(&publisher->seats, latest->number + 2 - LIVE_BACKLOG, deadline))
        return STEP_IDLE;
    const struct snapshot *changes = snapshot_of_changes(&publisher->change_maker, window);
    struct place place = {latest->number + 1, latest->offset + latest->size,
                          changes ? packing_size(changes, window->context.shape) : 0};
    enum step step = STEP_READY;
    if (!changes || place.offset + place.size > publisher->segment.size)
        step = start_round(publisher, window, &place, deadline);
    else if (!clear_up_to(publisher, place.offset + place.size, publisher->round_start, deadline))
        step = STEP_IDLE;
    if (step != STEP_READY)
        return step;
    if (place.offset != SEGMENT_HEADER_SIZE)
        put(publisher, changes, place);
    publisher->latest = place;
    array_add(&publisher->kept, place);
    return STEP_READY;
}

void publisher_set_status(struct publisher *publisher, const struct slide *slide, uint64_t skipped)
{
    struct segment_header *header = segment_header(&publisher->segment);
    struct segment_status status = {publisher->latest, header->round, *slide, skipped,
                                    clock_read(CLOCK_REALTIME_COARSE)};
    uint64_t words[STATUS_WORDS];
    memcpy(words, &status, sizeof words);
    uint64_t changes = atomic_load_explicit(&header->status_changes, memory_order_relaxed);
    atomic_store_explicit(&header->status_changes, changes + 1, memory_order_relaxed);
    for (size_t i = 0; i < STATUS_WORDS; i++)
        atomic_store_explicit(&header->status[i], words[i], memory_order_release);
    atomic_store_explicit(&header->status_changes, changes + 2, memory_order_release);
}

void publisher_close(struct publisher *publisher)
{
    remove_name();
    segment_close(&publisher->segment);
    array_free(&publisher->kept);
    snapshot_maker_free(&publisher->change_maker);
}
