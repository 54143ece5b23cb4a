#include "sketch/sets/distinct.h"

#include "base/hash.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* A set takes about this many bytes a key, and a register one. */
constexpr int SET_BYTES = 32;

/* The standard error is this over the root of the number of registers, with a little to spare. */
constexpr double error_factor = 0.8;

unsigned distinct_precision_for(double error)
{
    return (unsigned)fmax(ceil(2 * log2(error_factor / error)), 4);
}

size_t distinct_sketch_size(const struct distinct_rules *rules)
{
    return rules->method == DISTINCT_FM ? sizeof(uint64_t) * rules->groups * rules->group_size
                                        : (size_t)1 << rules->precision;
}

/* A register is 4 * rank, plus 2 if the rank below was seen, plus 1 if the one below that was. */
static inline uint8_t merged_register(uint8_t a, uint8_t b)
{
    uint8_t high = a > b ? a : b;
    uint8_t low = a > b ? b : a;
    uint8_t gap = (uint8_t)((high & ~3) - (low & ~3));
    uint8_t history = gap == 0 ? low & 3 : gap == 4 ? 2 | (low >> 1 & 1) : gap == 8;
    return high | (low ? history : 0);
}

static void add_to_registers(uint8_t *registers, unsigned precision, const uint64_t *hashes,
                             size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t *held = &registers[hashes[i] >> (64 - precision)];
        int rank = 1 + __builtin_clzll(hashes[i] << precision | UINT64_C(1) << (precision - 1));
        if (4 * rank + 12 > *held)
            *held = merged_register(*held, (uint8_t)(4 * rank));
    }
}

static void add_to_bitmaps(uint64_t *bitmaps, size_t bitmap_count, const uint64_t *hashes,
                           size_t count)
{
    for (size_t function = 0; function < bitmap_count; function++) {
        uint64_t seed = hash_mix_seed(function);
        uint64_t seen = 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t bits = hash_word(hashes[i], seed);
            seen |= bits & -bits;
        }
        bitmaps[function] |= seen;
    }
}

static void add_to_sketch(void *sketch, const struct distinct_rules *rules, const uint64_t *hashes,
                          size_t count)
{
    if (rules->method == DISTINCT_FM)
        add_to_bitmaps(sketch, distinct_sketch_size(rules) / sizeof(uint64_t), hashes, count);
    else
        add_to_registers(sketch, rules->precision, hashes, count);
}

static void start_sketch(struct distinct *counter, const struct distinct_rules *rules)
{
    counter->sketch = memory_zeroed(distinct_sketch_size(rules), 1);
    KEY_MAP_EACH (entry, &counter->exact)
        add_to_sketch(counter->sketch, rules, &entry->key, 1);
    key_map_free(&counter->exact);
}

size_t distinct_most_exact(const struct distinct_rules *rules)
{
    return rules->method == DISTINCT_EXACT ? SIZE_MAX
           : rules->method == DISTINCT_FM  ? 0
                                           : distinct_sketch_size(rules) / SET_BYTES;
}

void distinct_add(struct distinct *counter, const struct distinct_rules *rules,
                  const uint64_t *hashes, size_t count)
{
    size_t most_exact = distinct_most_exact(rules);
    size_t done = 0;
    while (!counter->sketch && done < count) {
        *key_map_at(&counter->exact, hashes[done++]) = true;
        if (counter->exact.count > most_exact)
            start_sketch(counter, rules);
    }
    if (done < count)
        add_to_sketch(counter->sketch, rules, hashes + done, count - done);
}

void distinct_merge(struct distinct *counter, const struct distinct_rules *rules,
                    const struct distinct *other)
{
    KEY_MAP_EACH (entry, &other->exact)
        distinct_add(counter, rules, &entry->key, 1);
    if (!other->sketch)
        return;
    if (!counter->sketch && !counter->exact.count) {
        counter->sketch = memory_copy(other->sketch, distinct_sketch_size(rules));
        return;
    }
    if (!counter->sketch)
        start_sketch(counter, rules);
    uint8_t *restrict ours = counter->sketch;
    const uint8_t *restrict theirs = other->sketch;
    size_t size = distinct_sketch_size(rules);
    for (size_t i = 0; rules->method == DISTINCT_FM && i < size; i++)
        ours[i] |= theirs[i];
    for (size_t i = 0; rules->method == DISTINCT_ULL && i < size; i++)
        ours[i] = merged_register(ours[i], theirs[i]);
}

/* Keys of rank k reach a register at the rate load / 2^k, so the log-likelihood is
 * -load * unseen + the sum over k of seen[k] * log(1 - exp(-load / 2^k)). */
static double estimate_from_registers(const uint8_t *registers, size_t count)
{
    uint32_t histogram[256] = {};
    for (size_t i = 0; i < count; i++)
        histogram[registers[i]]++;
    double seen[64] = {};
    double unseen = 0;
    for (int value = 0; value < 256; value++) {
        int rank = value / 4;
        unseen += ldexp(histogram[value], -rank);
        for (int below = 0; histogram[value] && below <= 2 && rank - below >= 1; below++) {
            if (!below || value >> (2 - below) & 1)
                seen[rank - below] += histogram[value];
            else
                unseen += ldexp(histogram[value], below - rank);
        }
    }
    double low = -32;
    double high = 64;
    for (int step = 0; step < 40; step++) {
        double middle = (low + high) / 2;
        double load = exp2(middle);
        double slope = -unseen;
        for (int rank = 1; rank < 64; rank++)
            slope += seen[rank] > 0 ? ldexp(seen[rank], -rank) / expm1(ldexp(load, -rank)) : 0;
        *(slope > 0 ? &low : &high) = middle;
    }
    return exp2(low) * (double)count;
}

/* The expected position of a bitmap's lowest clear bit. For many keys it is log2(0.77351 keys). */
static double expected_position(double keys)
{
    double sum = 0;
    double all_set = 1;
    for (int bit = 1; bit <= 64 && all_set > 1e-9; bit++)
        sum += all_set *= -expm1(keys * log1p(-ldexp(1, -bit)));
    return sum;
}

static int by_value(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double estimate_from_bitmaps(const uint64_t *bitmaps, const struct distinct_rules *rules)
{
    double *means = memory_zeroed(rules->groups, sizeof *means);
    for (size_t i = 0; i < (size_t)rules->groups * rules->group_size; i++)
        means[i / rules->group_size] +=
            __builtin_ctzll(~bitmaps[i] | UINT64_C(1) << 63) / (double)rules->group_size;
    qsort(means, rules->groups, sizeof *means, by_value);
    double median = (means[(rules->groups - 1) / 2] + means[rules->groups / 2]) / 2;
    memory_free(means);
    double low = 0;
    double high = 63;
    for (int step = 0; step < 30; step++) {
        double middle = (low + high) / 2;
        *(expected_position(exp2(middle)) < median ? &low : &high) = middle;
    }
    return exp2(low);
}

uint64_t distinct_estimate(const struct distinct *counter, const struct distinct_rules *rules)
{
    if (!counter->sketch)
        return counter->exact.count;
    double estimate = rules->method == DISTINCT_FM
                          ? estimate_from_bitmaps(counter->sketch, rules)
                          : estimate_from_registers(counter->sketch, distinct_sketch_size(rules));
    return (uint64_t)fmin(estimate + 0.5, 0x1p63);
}

/* A bitmap's position has a deviation of 1.12 bits, and a median is a quarter rougher than a mean.
 */
double distinct_doubt(const struct distinct *counter, const struct distinct_rules *rules)
{
    constexpr double deviations = 3;
    if (!counter->sketch)
        return 0;
    double factor = rules->method == DISTINCT_FM ? 1.12 * M_LN2 * 1.25 : error_factor;
    double samples = rules->method == DISTINCT_FM ? (double)rules->groups * rules->group_size
                                                  : (double)distinct_sketch_size(rules);
    return deviations * factor / sqrt(samples);
}

void distinct_free(struct distinct *counter)
{
    key_map_free(&counter->exact);
    memory_free(counter->sketch);
    counter->sketch = nullptr;
}
