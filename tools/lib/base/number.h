/* Numbers out of text. Each function takes the whole slice or returns false. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

/* Decimal digits that fit in 64 bits. */
bool number_parse_count(struct slice text, uint64_t *count);

/* A finite number as strtod reads it. */
bool number_parse_real(struct slice text, double *real);

/* Such a number, perhaps followed by k, M or G, which are powers of 1000. */
bool number_parse_amount(struct slice text, double *amount);

/* A signed decimal, with a point or a comma, times `unit` (at most a day), rounded down. The
 * result is within TIME_LIMIT. */
bool number_parse_scaled(struct slice text, int64_t unit, int64_t *scaled);

/* Seconds, or a number that ends in ms, s, m, h or d. Gives microseconds. */
bool number_parse_duration(struct slice text, int64_t *duration);

/* Bytes, or a number that ends in K, M, G or T, which are powers of 1024. */
bool number_parse_size(struct slice text, uint64_t *bytes);
