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
        shm_unlink(name_to_remove); /* NOLINT(*signal-handler*,cert-sig30-c): only an unlink */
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
                         "docker run --shm-size, or raise --epsilon",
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

/* Gives up the snapshots before `number`. The latest always stays, for onlookers. */
static void give_up_before(struct publisher *publisher, uint64_t number)
{
    size_t dropped = number - publisher->kept[0].number;
    publisher->kept_count -= dropped;
    memmove(publisher->kept, publisher->kept + dropped,
            publisher->kept_count * sizeof *publisher->kept);
    segment_header(&publisher->segment)->oldest_intact = number;
    atomic_thread_fence(memory_order_release); /* before the bytes are overwritten */
}

/* The offset of a free stretch in the ring of kept snapshots, or 0. */
static size_t free_offset(const struct publisher *publisher, size_t size)
{
    size_t limit = publisher->segment.size;
    if (!publisher->kept_count)
        return SEGMENT_HEADER_SIZE + size <= limit ? SEGMENT_HEADER_SIZE : 0;
    size_t oldest = publisher->kept[0].offset;
    size_t end = publisher->latest.offset + publisher->latest.size;
    if (end <= oldest)
        return end + size <= oldest ? end : 0;
    if (end + size <= limit)
        return end;
    return SEGMENT_HEADER_SIZE + size <= oldest ? SEGMENT_HEADER_SIZE : 0;
}

static enum step find_room(struct publisher *publisher, size_t size, int64_t deadline,
                           size_t *offset)
{
    uint64_t latest = publisher->latest.number;
    if (deadline != NEVER && latest >= LIVE_BACKLOG &&
        !reader_seats_wait(&publisher->seats, latest + 2 - LIVE_BACKLOG, deadline))
        return STEP_IDLE;
    while (!(*offset = free_offset(publisher, size))) {
        size_t kept = publisher->kept_count;
        if (kept <= 1) {
            size_t end =
                kept ? publisher->latest.offset + publisher->latest.size : SEGMENT_HEADER_SIZE;
            if (!grow(&publisher->segment, end + size + size / 16))
                return STEP_FAILED;
            continue;
        }
        /* Waiting for half of them, not one, keeps the stages from taking turns at each. */
        uint64_t half_way = latest + 1 - (kept + 1) / 2;
        if (!reader_seats_wait(&publisher->seats, half_way, deadline))
            return STEP_IDLE;
        give_up_before(publisher, half_way);
    }
    return STEP_READY;
}

enum step publisher_put(struct publisher *publisher, const struct snapshot *snapshot,
                        int64_t deadline)
{
    struct packing plan = packing_plan(snapshot);
    size_t offset;
    enum step step = find_room(publisher, plan.size, deadline, &offset);
    if (step != STEP_READY)
        return step;
    packing_write(snapshot, &plan, publisher->segment.bytes + offset);
    publisher->latest = (struct place){publisher->latest.number + 1, offset, plan.size};
    MEMORY_RESERVE(publisher->kept, publisher->kept_capacity, publisher->kept_count + 1);
    publisher->kept[publisher->kept_count++] = publisher->latest;
    return STEP_READY;
}

void publisher_set_status(struct publisher *publisher, const struct slide *slide, uint64_t skipped)
{
    struct segment_header *header = segment_header(&publisher->segment);
    struct segment_status status = {publisher->latest, *slide, skipped,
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
    memory_free(publisher->kept);
}
