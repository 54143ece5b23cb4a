/* The shared-memory segment: what its writer and its readers have in common. See cms-segment(5).
 *
 *     0      segment_header
 *     4096   a whole snapshot, and then the changes of each later slide; lines on a pipe say where
 *
 * When the changes reach the end, a new round starts with a whole snapshot.
 *
 * Who is alive is told by locks on the segment's first bytes, because the kernel releases those
 * however a process dies: the writer holds byte 0, and the reader in seat s holds byte 1 + s. */
#pragma once

#include "sketch/countmin/shape.h"
#include "sketch/window/slide_clock.h"

#include <stdatomic.h>

#define SEGMENT_MAGIC  "CMSSEG02"
#define SEGMENT_PREFIX "cms-"
#define SNAPSHOT_LINES "cms-snapshots"

constexpr int SEGMENT_HEADER_SIZE = 4096;
constexpr int SEGMENT_SEATS = 8;
constexpr int SEGMENT_NAME_SIZE = 256;
constexpr int SEGMENT_WRITER_BYTE = 0;
constexpr int SEGMENT_FIRST_SEAT_BYTE = 1;

/* Where a snapshot lies. Numbers count from 1. */
struct place {
    uint64_t number, offset, size;
};

/* What an onlooker needs, as of the latest slide. */
struct segment_status {
    struct place place;
    uint64_t round;
    struct slide slide;
    uint64_t skipped;
    int64_t wall_time;
};

constexpr size_t STATUS_WORDS = sizeof(struct segment_status) / sizeof(uint64_t);

struct segment_header {
    char magic[8];
    struct shape shape;
    uint32_t clock, text_clients;
    int64_t window, slide;

    /* Snapshots before this one may have been overwritten. */
    alignas(128) _Atomic uint64_t oldest_intact;
    /* If not 0, the writer sleeps on `wakes` until a seat's need reaches this. */
    _Atomic uint64_t wake_at;
    _Atomic uint32_t wakes;
    /* Rises before the start of the segment is written over. */
    _Atomic uint64_t round;

    /* The first snapshot that the reader in each seat may still read; 0 if there never was one. */
    alignas(64) _Atomic uint64_t needs[SEGMENT_SEATS];

    /* Odd while `status` is being changed. */
    _Atomic uint64_t status_changes;
    _Atomic uint64_t status[STATUS_WORDS];
};

static_assert(offsetof(struct segment_header, clock) == 312 &&
                  offsetof(struct segment_header, oldest_intact) == 384 &&
                  offsetof(struct segment_header, needs) == 448 &&
                  offsetof(struct segment_header, status) == 520,
              "cms-segment(5) gives these offsets");

struct segment {
    char name[SEGMENT_NAME_SIZE]; /* with its slash */
    int descriptor;
    char *bytes;
    size_t size;
};

static inline struct segment_header *segment_header(const struct segment *segment)
{
    return (struct segment_header *)(void *)segment->bytes;
}

/* Sets the name, with or without its slash, if it is a valid one. */
[[nodiscard]] bool segment_set_name(struct segment *segment, struct slice name);

/* Makes an empty segment of that name, and takes the writer's lock. The descriptor starts as -1. */
[[nodiscard]] bool segment_create(struct segment *segment);

/* Maps the first `size` bytes, which exist. Pointers into the segment go stale. */
[[nodiscard]] bool segment_map(struct segment *segment, size_t size);

void segment_close(struct segment *segment);

/* Takes the lock on a byte if it is free. */
bool segment_lock(const struct segment *segment, int byte);

/* Whether someone else holds the lock on any of `count` bytes. */
bool segment_is_locked(const struct segment *segment, int byte, int count);

/* Removes the named segment if it is one of ours and its writer is dead. */
bool segment_remove_if_abandoned(const char *name);

/* Calls `visit` with the name of each segment that starts with SEGMENT_PREFIX. */
void segment_each(void (*visit)(const char *name, void *context), void *context);
