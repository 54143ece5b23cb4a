/* The binary form of records, from cms-parse to cms-sketch. See cms-records(5). */
#pragma once

#include "base/io/input.h"
#include "base/rows/batch.h"

struct records_writer {
    uint32_t naming, names_sent;
};

void records_write_start(struct buffer *out, const struct source *source);
void records_write_batch(struct buffer *out, struct records_writer *writer,
                         const struct batch *batch);

/* Says how many lines so far could not be read. */
void records_write_bad(struct buffer *out, uint64_t count);

/* A stream without this was cut short. */
void records_write_end(struct buffer *out);

/* Takes over `input` and reads the start of the stream. Null on failure. */
struct source *records_open(struct input *input);
