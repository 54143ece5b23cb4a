/* For scan_kernel.c: the usual clients that are not IPv4. False means only that the text is not
 * that simple. */
#pragma once

#include "base/rows/client.h"
#include "text/scan/vectors.h"

constexpr int USUAL_LABEL_SIZE = 1 + 64;

/* The `count` hexadecimal digits before `end`, up to 4. Sets bits of *faults if any is not one. */
ALWAYS_INLINE uint32_t hexadecimal_before(const char *end, unsigned count, uint32_t *faults)
{
    const uint32_t each_byte = 0x01010101;
    uint32_t word;
    memcpy(&word, end - sizeof word, sizeof word);
    uint32_t wanted = UINT32_MAX << (32 - 8 * count) % 32;
    word = (word & wanted) | ('0' * each_byte & ~wanted);
    uint32_t lower = word | 0x20 * each_byte;
    uint32_t digits = (word + (0x80 - '0') * each_byte) & ~(word + (0x7F - '9') * each_byte);
    uint32_t letters = (lower + (0x80 - 'a') * each_byte) & ~(lower + (0x7F - 'f') * each_byte);
    *faults |= ((~(digits | letters) | word) & 0x80 * each_byte) | (count > 4);
    word = (word & 0x0F * each_byte) + 9 * (letters >> 7 & each_byte);
    word = (word << 4 | word >> 8) & 0x00FF00FF;
    return word | word >> 8; /* with its high byte first */
}

ALWAYS_INLINE bool label_ipv6(struct slice text, char *label)
{
    constexpr int GROUPS = 8;
    constexpr int LONGEST = 39;
    if (text.size - 2 > LONGEST - 2)
        return false;
    uint64_t colons = matches_64(text.data, ':') & first_bits(text.size);
    uint64_t digits = first_bits(text.size) & ~colons;
    uint64_t gap = colons & colons >> 1;
    uint64_t starts = digits & ~(digits << 1);
    uint64_t ends = ~digits & digits << 1;
    uint64_t edges = 1 | UINT64_C(1) << (text.size - 1);
    int count = __builtin_popcountll(starts);
    if (gap & (gap - 1) || colons & edges & ~(gap | gap << 1) ||
        (gap ? count >= GROUPS : count != GROUPS))
        return false;

    int before_gap = __builtin_popcountll(starts & (gap - 1));
    uint32_t faults = 0;
    label[0] = CLIENT_IPV6;
    memset(label + 1, 0, GROUPS * sizeof(uint16_t));
    for (int i = 0; i < count; i++, starts &= starts - 1, ends &= ends - 1) {
        int end = __builtin_ctzll(ends);
        uint16_t group = (uint16_t)hexadecimal_before(
            text.data + end, (unsigned)(end - __builtin_ctzll(starts)), &faults);
        memcpy(label + 1 + sizeof group * (size_t)(i < before_gap ? i : i + GROUPS - count), &group,
               sizeof group);
    }
    /* It may be IPv4-mapped. */
    return !faults && (!(gap & 1) || !(label[11] & label[12])) && text.data[0] != '0';
}

/* Visible ASCII, without what any syntax gives a meaning to. */
ALWAYS_INLINE bool label_text(struct slice text, char *label)
{
    typedef signed char piece __attribute__((vector_size(16)));
    const piece places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    if (text.size - 2 > USUAL_LABEL_SIZE - 3)
        return false;
    piece odd = {};
    label[0] = CLIENT_TEXT;
    for (size_t at = 0; at < text.size; at += sizeof odd) {
        piece bytes;
        memcpy(&bytes, text.data + at, sizeof bytes);
        memcpy(label + 1 + at, &bytes, sizeof bytes);
        odd |= (places < (signed char)(text.size - at)) &
               ((bytes < '&') | (bytes == ',') | (bytes == ';') | (bytes == '[') | (bytes == '\\') |
                (bytes > 'z'));
    }
    uint64_t halves[2];
    memcpy(halves, &odd, sizeof halves);
    return !(halves[0] | halves[1]);
}
