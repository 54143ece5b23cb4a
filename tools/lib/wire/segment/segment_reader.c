#include "wire/segment/segment_reader.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Maps at least `size` bytes, if the segment has grown to that. */
static bool reach(struct segment *segment, uint64_t size)
{
    struct stat status;
    if (size <= segment->size)
        return true;
    if (fstat(segment->descriptor, &status) != 0 || (uint64_t)status.st_size < size)
        return error_set("segment %s is too short: it is not from cms-sketch, or is damaged",
                         segment->name);
    return segment_map(segment, (size_t)status.st_size);
}

static bool header_is_sound(const struct segment_reader *reader, uint32_t clock)
{
    const struct shape *shape = &reader->shape;
    return shape->width >= 2 && shape->stride >= shape->width &&
           shape->stride <= SHAPE_MOST_WIDTH && shape->depth >= 1 &&
           shape->depth <= SHAPE_MOST_DEPTH && shape->stride % SHAPE_ROW_MULTIPLE == 0 &&
           clock < STREAM_CLOCK_COUNT;
}

bool segment_open(struct segment_reader *reader, struct slice name)
{
    struct segment *segment = &reader->segment;
    *reader = (struct segment_reader){.segment.descriptor = -1};
    if (!segment_set_name(segment, name))
        return false;
    segment->descriptor = shm_open(segment->name, O_RDWR, 0);
    if (segment->descriptor < 0 && errno == ENOENT)
        return error_set_echo(
            "there is no segment %s: it lasts only while its cms-sketch runs, on the "
            "same machine",
            segment->name);
    if (segment->descriptor < 0)
        return error_set("cannot open segment %s: %s", segment->name, strerror(errno));
    if (!reach(segment, SEGMENT_HEADER_SIZE))
        return false;
    const struct segment_header *header = segment_header(segment);
    if (memcmp(header->magic, SEGMENT_MAGIC, sizeof header->magic) != 0)
        return error_set("segment %s is not from this release of cms-sketch", segment->name);
    uint32_t clock = header->clock;
    reader->shape = header->shape;
    reader->text_clients = header->text_clients;
    reader->pacing = (struct pacing){(enum stream_clock)clock, header->window, header->slide};
    return header_is_sound(reader, clock) || error_set("segment %s is damaged", segment->name);
}

static void set_need(struct segment_reader *reader, uint64_t number)
{
    struct segment_header *header = segment_header(&reader->segment);
    header->needs[reader->seat] = number;
    uint64_t wake_at = header->wake_at;
    if (wake_at && number >= wake_at &&
        atomic_compare_exchange_strong(&header->wake_at, &wake_at, 0)) {
        header->wakes++;
        syscall(SYS_futex, &header->wakes, FUTEX_WAKE, 1, nullptr, nullptr, 0);
    }
}

bool segment_take_seat(struct segment_reader *reader)
{
    for (reader->seat = 0; reader->seat < SEGMENT_SEATS; reader->seat++) {
        if (segment_lock(&reader->segment, SEGMENT_FIRST_SEAT_BYTE + reader->seat)) {
            set_need(reader, 1);
            return true;
        }
    }
    return error_set("segment %s already has %d readers", reader->segment.name, SEGMENT_SEATS);
}

static bool is_intact(const struct segment_reader *reader, const struct place *place)
{
    atomic_thread_fence(memory_order_acquire);
    return segment_header(&reader->segment)->oldest_intact <= place->number ||
           error_set("snapshot %" PRIu64 " was overwritten before it could be read: this reader "
                     "came late; with several readers, give cms-sketch --readers",
                     place->number);
}

static bool locate(struct segment_reader *reader, const struct place *place, struct slice *bytes)
{
    if (place->offset < SEGMENT_HEADER_SIZE || place->offset % PACKING_ALIGNMENT ||
        place->size > UINT64_MAX - place->offset)
        return error_set("no snapshot can lie at offset %" PRIu64, place->offset);
    if (!reach(&reader->segment, place->offset + place->size))
        return false;
    *bytes = (struct slice){reader->segment.bytes + place->offset, place->size};
    return true;
}

const struct snapshot *segment_acquire(struct segment_reader *reader, const struct place *place)
{
    struct slice bytes;
    uint64_t number;
    if (!is_intact(reader, place) || !locate(reader, place, &bytes) ||
        !packing_take(&bytes, &reader->shape, &reader->snapshot, &number))
        return nullptr;
    if (number != place->number ||
        (!reader->snapshot.whole && (!reader->last_number || number != reader->last_number + 1))) {
        error_record(
            "snapshot %" PRIu64
            " builds on one that this reader was not told of: it needs every line of cms-sketch",
            place->number);
        return nullptr;
    }
    reader->last_number = number;
    return &reader->snapshot;
}

bool segment_release(struct segment_reader *reader, const struct place *place)
{
    if (!is_intact(reader, place))
        return false;
    set_need(reader, place->number + 1);
    return true;
}

static bool read_status(const struct segment_header *header, struct segment_status *status)
{
    uint64_t words[STATUS_WORDS];
    uint64_t changes = header->status_changes;
    for (size_t i = 0; i < STATUS_WORDS; i++)
        words[i] = header->status[i];
    memcpy(status, words, sizeof words);
    return changes % 2 == 0 && changes == header->status_changes;
}

bool segment_look(struct segment_reader *reader, struct segment_status *status)
{
    for (int64_t deadline = clock_steady() + 2 * SECOND; clock_steady() < deadline;) {
        struct slice bytes;
        if (!read_status(segment_header(&reader->segment), status))
            continue;
        if (!status->place.number)
            return true;
        if (!locate(reader, &status->place, &bytes))
            return false;
        bytes = slice_between(reader->segment.bytes + SEGMENT_HEADER_SIZE, slice_end(bytes));
        reader->copy = memory_resize(reader->copy, bytes.size, 1);
        reader->unread = (struct slice){memcpy(reader->copy, bytes.data, bytes.size), bytes.size};
        atomic_thread_fence(memory_order_acquire);
        if (segment_header(&reader->segment)->round == status->round)
            return true;
    }
    return error_set("segment %s changes faster than it can be copied", reader->segment.name);
}

/* A round's first change may be one that its whole snapshot includes already. */
enum step segment_next_looked(struct segment_reader *reader)
{
    for (uint64_t number; reader->unread.size;) {
        if (!packing_take(&reader->unread, &reader->shape, &reader->snapshot, &number))
            return STEP_FAILED;
        if (number > reader->last_number) {
            reader->last_number = number;
            return STEP_READY;
        }
    }
    return STEP_END;
}

void segment_reader_close(struct segment_reader *reader)
{
    segment_close(&reader->segment);
    snapshot_free(&reader->snapshot);
    memory_free(reader->copy);
}
