/* The portable stream of each slide's sketches: what its writer and readers share. See
 * cms-export(5).
 *
 *     magic, a frame of parameters, then a frame for each pane that got rows in each slide */
#pragma once

#include "base/clock.h"
#include "base/rows/batch.h"
#include "sketch/countmin/shape.h"
#include "wire/frames.h"

#define EXPORT_MAGIC                                                                               \
    "\x89"                                                                                         \
    "CMSEXP2"

struct export_header {
    struct shape shape;
    int64_t slide;
    enum stream_clock clock; /* never STREAM_ARRIVAL */
    bool text_clients;
    bool live;      /* a frame comes every slide, even with no rows */
    char name[256]; /* of the site, or empty */
};

enum export_flag {
    EXPORT_CLOSES = 1,  /* the last frame of its slide */
    EXPORT_FINAL = 2,   /* and of the stream */
    EXPORT_SAMPLED = 4, /* it says how its counts are held, as those of version 1 do not */
    EXPORT_MARKED = 8,
};

/* What a state file knows of the rows so far in a run, so as to know them again. */
struct export_mark {
    uint64_t first_row; /* a hash of it, or 0 if there is no mark */
    int64_t latest;     /* time of a row */
};

/* Times are stored plus this, so that they are never negative. */
constexpr int64_t EXPORT_TIME_BIAS = 2 * TIME_LIMIT;

/* Fails if it is too long. */
[[nodiscard]] bool export_set_name(struct export_header *header, const char *name);

void export_write_header(struct buffer *out, const struct export_header *header);

bool export_read_header(struct slice body, struct export_header *header);

/* Fails with the first parameter that keeps the streams from being added. */
[[nodiscard]] bool export_match(const struct export_header *a, const struct export_header *b);
