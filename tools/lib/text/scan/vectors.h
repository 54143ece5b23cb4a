/* The few primitives of scan_kernel.c that differ between instruction sets. */
#pragma once

#include "base/cpu.h"
#include "text/scan/address.h"
#include "text/scan/digits.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* The low `count` bits, or all 64. */
ALWAYS_INLINE uint64_t first_bits(size_t count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/* Bit i is set if text[i] is `byte`, for 32 or for 64 bytes. */
ALWAYS_INLINE uint32_t matches_32(const char *text, char byte)
{
#ifdef __AVX2__
    __m256i bytes = _mm256_loadu_si256((const void *)text);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)));
#else
    const uint64_t low_bits = UINT64_C(0x7F7F7F7F7F7F7F7F);
    uint32_t mask = 0;
    for (size_t at = 0; at < 32; at += 8) {
        uint64_t word;
        memcpy(&word, text + at, sizeof word);
        word ^= UINT64_C(0x0101010101010101) * (unsigned char)byte;
        uint64_t zeros = ~(((word & low_bits) + low_bits) | word | low_bits);
        mask |= (uint32_t)(zeros * UINT64_C(0x0002040810204081) >> 56) << at;
    }
    return mask;
#endif
}

/* Bit i is set if a[i] is not b[i], for 32 bytes. */
ALWAYS_INLINE uint32_t differences_32(const char *a, const char *b)
{
#ifdef __AVX2__
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)a),
                                                             _mm256_loadu_si256((const void *)b)));
#else
    char bytes[32];
    for (size_t at = 0; at < sizeof bytes; at++)
        bytes[at] = (char)(a[at] ^ b[at]);
    return ~matches_32(bytes, 0);
#endif
}

ALWAYS_INLINE uint64_t matches_64(const char *text, char byte)
{
#ifdef __AVX512VBMI2__
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(text), _mm512_set1_epi8(byte));
#else
    return matches_32(text, byte) | (uint64_t)matches_32(text + 32, byte) << 32;
#endif
}

/* Writes `base` plus the position of each set bit, and returns how many. It writes more than it
 * need, in whole groups, so that the number of bits seldom decides a branch. */
ALWAYS_INLINE size_t write_positions(uint64_t mask, uint32_t base, uint32_t *positions)
{
    size_t count = (size_t)__builtin_popcountll(mask);
    size_t done = 0;
#ifdef __AVX512VBMI2__
    __m512i bytes = _mm512_maskz_compress_epi8(
        mask, _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928,
                               0x2726252423222120, 0x1F1E1D1C1B1A1918, 0x1716151413121110,
                               0x0F0E0D0C0B0A0908, 0x0706050403020100));
    do {
        __m512i words = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(bytes));
        _mm512_storeu_si512(positions + done,
                            _mm512_add_epi32(words, _mm512_set1_epi32((int)base)));
        bytes = _mm512_alignr_epi32(bytes, bytes, 4);
        done += 16;
    } while (done < count);
#else
    do {
#pragma GCC unroll 5
        for (int i = 0; i < 5; i++, mask &= mask - 1) {
            positions[done++] = base + (uint32_t)__builtin_ctzll(mask | UINT64_C(1) << 63);
            __asm__("" : "+r"(mask)); /* gathering these stores into a vector is slower */
        }
    } while (done < count);
#endif
    return count;
}

#ifdef __AVX2__
/* Where the dots and the end of an address fall decides which of 81 shuffles lines its digits up as
 * four groups of (nothing, hundreds, tens, ones). Pattern 0 means that none does. */
static unsigned char pattern_of_marks[1 << 16];
alignas(16) static signed char shuffles[82][16];

__attribute__((target("arch=x86-64"), constructor)) static void make_shuffles(void)
{
    for (int pattern = 1; pattern <= 81; pattern++) {
        int marks = 0;
        for (int part = 0, lengths = pattern - 1, end = -1; part < 4; part++, lengths /= 3) {
            int length = lengths % 3 + 1;
            end += length + 1;
            marks |= 1 << end;
            for (int back = 1; back <= 4; back++)
                shuffles[pattern][4 * part + 4 - back] =
                    (signed char)(back <= length ? end - back : -1);
        }
        pattern_of_marks[marks] = (unsigned char)pattern;
    }
}
#endif

#ifdef __AVX2__
/* The digits of an address in four groups of four bytes. If the dots are not in a possible place,
 * or the text is too long, some byte is more than 9. */
ALWAYS_INLINE __m128i lined_up_digits(struct slice text)
{
    unsigned size = text.size < 16 ? (unsigned)text.size : 0;
    __m128i bytes = _mm_loadu_si128((const void *)text.data);
    uint32_t dots = (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('.')));
    unsigned pattern = pattern_of_marks[_bzhi_u32(dots, size) | 1U << size];
    __m128i shuffle = _mm_load_si128((const void *)shuffles[pattern]);
    __m128i digits = _mm_shuffle_epi8(_mm_sub_epi8(bytes, _mm_set1_epi8('0')), shuffle);
    return _mm_or_si128(digits, _mm_cmpeq_epi32(shuffle, _mm_setzero_si128()));
}

/* Turns two addresses' digits into their values, and says whether both were valid. */
ALWAYS_INLINE bool sum_digits(__m256i digits, uint32_t addresses[2])
{
    __m256i parts = _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi32(0x010A6400)),
                                      _mm256_set1_epi16(1));
    __m256i faults =
        _mm256_or_si256(_mm256_subs_epu8(digits, _mm256_set1_epi8(9)), _mm256_srli_epi32(parts, 8));
    parts = _mm256_shuffle_epi8(parts, _mm256_set1_epi32(0x0004080C));
    _mm_storel_epi64((void *)addresses, _mm_unpacklo_epi32(_mm256_castsi256_si128(parts),
                                                           _mm256_extracti128_si256(parts, 1)));
    return _mm256_testz_si256(faults, faults);
}
#endif

constexpr int DOTTED_AT_ONCE = 2;

ALWAYS_INLINE bool parse_several_dotted(const struct slice *texts, uint32_t *addresses)
{
#ifdef __AVX2__
    return sum_digits(_mm256_set_m128i(lined_up_digits(texts[1]), lined_up_digits(texts[0])),
                      addresses);
#else
    return address_parse_dotted(texts[0], addresses) &&
           address_parse_dotted(texts[1], addresses + 1);
#endif
}

ALWAYS_INLINE bool parse_dotted(struct slice text, uint32_t *address)
{
#ifdef __AVX2__
    uint32_t twice[2];
    bool parsed = sum_digits(_mm256_broadcastsi128_si256(lined_up_digits(text)), twice);
    *address = twice[0];
    return parsed;
#else
    return address_parse_dotted(text, address);
#endif
}

#ifdef __AVX2__
/* The value of 16 digits, with zeros taken for the bytes before `first` and from `end` on. */
ALWAYS_INLINE bool sum_sixteen(__m128i bytes, size_t first, size_t end, uint64_t *value)
{
    static const uint64_t edges[6] = {0, 0, UINT64_MAX, UINT64_MAX, 0, 0};
    __m128i wanted =
        _mm_and_si128(_mm_loadu_si128((const void *)((const char *)edges + 16 - first)),
                      _mm_loadu_si128((const void *)((const char *)edges + 32 - end)));
    __m128i digits = _mm_and_si128(_mm_sub_epi8(bytes, _mm_set1_epi8('0')), wanted);
    __m128i fours = _mm_madd_epi16(_mm_maddubs_epi16(digits, _mm_set1_epi16(0x010A)),
                                   _mm_set1_epi32(0x00010064));
    uint64_t eights = (uint64_t)_mm_cvtsi128_si64(
        _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(0x00012710)));
    *value = (eights & UINT32_MAX) * 100000000 + (eights >> 32);
    __m128i faults = _mm_subs_epu8(digits, _mm_set1_epi8(9));
    return _mm_testz_si128(faults, faults);
}
#endif

/* True for 1 to 16 digits and nothing else. */
ALWAYS_INLINE bool parse_digits(struct slice text, uint64_t *value)
{
#ifdef __AVX2__
    return text.size - 1 < 16 && sum_sixteen(_mm_loadu_si128((const void *)(slice_end(text) - 16)),
                                             16 - text.size, 16, value);
#else
    return digits_parse(text.data, text.size, value);
#endif
}

/* From 1 to 10 digits before `point`, and up to 6 after it. */
ALWAYS_INLINE bool parse_millionths(const char *point, size_t whole, size_t decimals,
                                    uint64_t *value)
{
#ifdef __AVX2__
    __m128i without_point = _mm_blend_epi16(_mm_loadu_si128((const void *)(point - 10)),
                                            _mm_loadu_si128((const void *)(point - 9)), 0xE0);
    return sum_sixteen(without_point, 10 - whole, 10 + decimals, value);
#else
    uint64_t faults = !digits_parse(point - whole, whole, value);
    *value = *value * 1000000 +
             digits_before(point + 1 + decimals, decimals, &faults) * decimal_unit[decimals];
    return !faults;
#endif
}
