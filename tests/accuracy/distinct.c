/* Distinct counts over many seeds, at powers of ten and between them. An argument adds seeds. */
#include "sketch/sets/distinct.h"
#include "../check.h"
#include "base/hash.h"

#include <math.h>

constexpr int BATCH = 1024;
constexpr int POINTS_A_DECADE = 4;
constexpr int MOST_POINTS = 7 * POINTS_A_DECADE + 1;
constexpr int MOST_SEEDS = 400;

static double errors[MOST_POINTS][MOST_SEEDS];

static uint64_t keys_at(int point)
{
    return (uint64_t)llround(pow(10, (double)point / POINTS_A_DECADE));
}

/* Keys go to two counters, with an overlap, and are counted through a merge. */
static void run_seed(const struct distinct_rules *rules, int seed, int points)
{
    struct distinct halves[2] = {};
    uint64_t hash_seed = hash_mix_seed((uint64_t)seed);
    uint64_t added = 0;
    for (int point = 0; point < points; point++) {
        for (int turn = 0; added < keys_at(point); turn ^= 1) {
            uint64_t hashes[BATCH];
            size_t count = keys_at(point) - added < BATCH ? keys_at(point) - added : BATCH;
            for (size_t i = 0; i < count; i++)
                hashes[i] = hash_word(added++, hash_seed);
            distinct_add(&halves[turn], rules, hashes, count);
            distinct_add(&halves[!turn], rules, hashes, count / 8);
        }
        struct distinct whole = {};
        distinct_merge(&whole, rules, &halves[0]);
        distinct_merge(&whole, rules, &halves[1]);
        errors[point][seed] = fabs((double)distinct_estimate(&whole, rules) / (double)added - 1);
        distinct_free(&whole);
    }
    distinct_free(&halves[0]);
    distinct_free(&halves[1]);
}

static void study(const struct distinct_rules *rules, int seeds, int decades, double most_rms,
                  double most_median)
{
    int points = decades * POINTS_A_DECADE + 1;
    for (int seed = 0; seed < seeds; seed++)
        run_seed(rules, seed, points);
    double worst_rms = 0;
    double worst_share = 0;
    for (int point = 0; point < points; point++) {
        double squares = 0;
        double over = 0;
        for (int seed = 0; seed < seeds; seed++) {
            squares += errors[point][seed] * errors[point][seed];
            over += errors[point][seed] > most_median;
        }
        worst_rms = fmax(worst_rms, sqrt(squares / seeds));
        worst_share = fmax(worst_share, over / seeds);
    }
    printf("%s to 10^%d, %d seeds: worst RMS error %.2f%%, and at worst %.0f%% of runs past %g%%\n",
           rules->method == DISTINCT_FM ? "fm" : "ull", decades, seeds, 100 * worst_rms,
           100 * worst_share, 100 * most_median);
    CHECK(worst_rms <= most_rms && worst_share < 0.5);
}

int main(int argc, char **argv)
{
    (void)argv;
    bool slow = argc > 1;
    study(&(struct distinct_rules){DISTINCT_ULL, distinct_precision_for(0.005)}, slow ? 200 : 60,
          slow ? 7 : 6, 0.005, 0.005);
    study(&(struct distinct_rules){DISTINCT_ULL, distinct_precision_for(0.06)}, MOST_SEEDS, 4, 0.06,
          0.06);
    study(&(struct distinct_rules){DISTINCT_FM, 0, 8, 16}, slow ? 30 : 40, slow ? 6 : 4, 0.3, 0.15);
}
