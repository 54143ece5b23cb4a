/* Every position is equally likely to end up in the sample, however long the stream. */
#include "sketch/sets/reservoir.h"
#include "../check.h"

#include <math.h>

constexpr int MOST_SIZE = 100;
constexpr int MOST_BINS = 1000;
constexpr int SEEDS = 20000;

/* A chi-square test over `bins` equal parts of the stream, at about five standard deviations. */
static void test_uniform(uint64_t size, uint64_t length, uint64_t bins)
{
    double counts[MOST_BINS] = {};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t held[MOST_SIZE] = {};
        struct reservoir reservoir = reservoir_create(size, seed);
        for (uint64_t number; (number = reservoir.next) < length;) {
            held[reservoir_take(&reservoir)] = number;
            CHECK(reservoir.next > number);
        }
        for (uint64_t slot = 0; slot < size; slot++)
            counts[held[slot] / (length / bins)]++;
    }
    double expected = (double)(SEEDS * size) / (double)bins;
    /* Drawing without replacement lowers the variance. */
    double variance = expected * (double)(length - size) / (double)(length - 1);
    double statistic = 0;
    for (uint64_t bin = 0; bin < bins; bin++)
        statistic += pow(counts[bin] - expected, 2) / variance;
    double freedom = (double)bins - 1;
    CHECK(statistic < freedom + 5 * sqrt(2 * freedom) + 5);
}

int main(void)
{
    test_uniform(1, 2, 2);
    test_uniform(5, 6, 6);
    test_uniform(100, 101, 101);
    test_uniform(100, 103, 103);
    test_uniform(10, 1000, 1000);
    test_uniform(3, UINT64_C(1) << 34, 64);
    test_uniform(2, UINT64_C(1) << 63, 64);
}
