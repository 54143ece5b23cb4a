/* The text form of records, which the text reader takes back. See cms-records(5). */
#pragma once

#include "base/rows/batch.h"

void text_records_write_start(struct buffer *out, const struct source *source);
void text_records_write_batch(struct buffer *out, const struct source *source,
                              const struct batch *batch);
void text_records_write_bad(struct buffer *out, uint64_t count);
void text_records_write_end(struct buffer *out);
