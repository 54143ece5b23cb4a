/* Runs of decimal digits, eight at a time. The 16 bytes before a run must be readable. */
#pragma once

#include "base/cpu.h"
#include "base/slice.h"

#include <stdint.h>

/* The value of the `count` (up to 8) bytes before `end`. Sets bits of *faults if any is no digit.
 */
ALWAYS_INLINE uint64_t digits_before(const char *end, size_t count, uint64_t *faults)
{
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    uint64_t word;
    memcpy(&word, end - 8, sizeof word);
    word = (word ^ '0' * each_byte) & ~(UINT64_MAX >> (4 * count) >> (4 * count));
    *faults |= (word | (word + 6 * each_byte)) & 0xF0 * each_byte;
    word = (word * (10 << 8 | 1) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * (100 << 16 | 1) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    return word * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* True for 1 to 16 digits and nothing else. */
ALWAYS_INLINE bool digits_parse(const char *start, size_t count, uint64_t *value)
{
    if (count - 1 >= 16)
        return false;
    uint64_t faults = 0;
    size_t low = count < 8 ? count : 8;
    *value = digits_before(start + count - 8, count - low, &faults) * 100000000 +
             digits_before(start + count, low, &faults);
    return !faults;
}

/* The millionths in one unit of the last of so many decimals. */
static const uint32_t decimal_unit[] = {0, 100000, 10000, 1000, 100, 10, 1};
