/* Estimates of every pair's similarity, over several seeds, against counts made by sorting. */
#include "../check.h"
#include "base/random.h"
#include "sketch/pairs/pairs.h"
#include "sketch/window/row_buffers.h"
#include "wire/segment/packing.h"

#include <math.h>

constexpr int SERVERS = 40;
constexpr int ROWS = 48000;
constexpr int SEEDS = 4;
constexpr int RANKS = 100000;

static const struct traffic {
    const char *name;
    double zipf;      /* 0 for the generator's pattern */
    double own_share; /* of each server's rows, whose clients go nowhere else */
    int rows;
    bool uneven;       /* some servers are far busier than others */
    double most_error; /* as a fraction of the textbook estimate's */
} traffics[] = {
    {"generator", 0, 0, ROWS, false, 1.0 / 40},
    {"generator, busy", 0, 0, 10 * ROWS, false, 1.0 / 40},
    {"Zipf 0.8", 0.8, 0, ROWS, false, 0.1},
    {"Zipf 1.1, own", 1.1, 0.8, ROWS, false, 0.5},
    {"Zipf 1.5, own", 1.5, 0.8, 10 * ROWS, false, 1},
    {"uneven", 0.8, 0.3, ROWS, true, 0.2},
    {"sparse", 0.5, 0, ROWS / 6, false, 0},
};

static uint64_t rows[10 * ROWS]; /* client << 8 | server */
static double truth[SERVERS][SERVERS], totals[SERVERS];

static uint64_t draw_row(const struct traffic *traffic, struct random *random)
{
    double place = random_fraction(random);
    uint64_t server = (uint64_t)(SERVERS * (traffic->uneven ? pow(place, 6) : place));
    if (traffic->zipf == 0) {
        bool shared = server < 4 && random_next(random) % 2;
        return random_below(random, shared ? 64 : 1 << 29) << 8 | server;
    }
    double power = 1 - traffic->zipf;
    uint64_t rank = (uint64_t)pow((pow(RANKS, power) - 1) * random_fraction(random) + 1, 1 / power);
    return (rank + (random_fraction(random) < traffic->own_share ? (server + 1) * RANKS : 0)) << 8 |
           server;
}

static int by_value(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void count_exactly(size_t count)
{
    memset(truth, 0, sizeof truth);
    memset(totals, 0, sizeof totals);
    qsort(rows, count, sizeof *rows, by_value);
    for (size_t start = 0, end = 0; start < count; start = end) {
        double requests[SERVERS] = {};
        for (; end < count && rows[end] >> 8 == rows[start] >> 8; end++)
            requests[rows[end] & 255]++;
        for (size_t row = start; row < end; row++) {
            totals[rows[row] & 255]++;
            for (int other = 0; end - start > 1 && other < SERVERS; other++)
                truth[rows[row] & 255][other] += requests[other];
        }
    }
}

static void fill_window(struct window *window, size_t count)
{
    static struct batch batch;
    struct names names = {};
    struct row_buffers buffers = {window};
    for (int server = 0; server < SERVERS; server++)
        names_add(&names, (struct slice){&(char){(char)server}, 1});
    batch.server_names = &names;
    for (size_t row = 0; row < count; row++) {
        batch_add(&batch, 0, rows[row] & 255, (uint32_t)(rows[row] >> 8), slice_of(""));
        if (batch.count == BATCH_ROWS || row + 1 == count) {
            CHECK(row_buffers_add(&buffers, &batch, 0, batch.count, 1));
            batch_clear(&batch);
        }
    }
    CHECK(row_buffers_expire(&buffers, 0));
    window_review(window, true);
    row_buffers_free(&buffers);
    names_free(&names);
}

/* Pairs that are not listed have the estimate 0. */
static void estimate(const struct snapshot *snapshot, bool textbook,
                     double estimates[SERVERS][SERVERS])
{
    struct pair_finder *finder =
        pairs_create(&(struct pair_query){PAIRS_NO_TAU, .list = UINT64_MAX, .textbook = textbook});
    const struct findings *findings = pairs_find(finder, snapshot);
    memset(estimates, 0, sizeof truth);
    for (size_t i = 0; i < findings->listed_count; i++) {
        const struct listed_pair *pair = &findings->listed[i];
        estimates[(size_t)pair->a.data[0]][(size_t)pair->b.data[0]] = (double)pair->similarity;
    }
    pairs_destroy(finder);
}

struct errors {
    double textbook, corrected, past_bound, pairs;
};

static void compare(const struct snapshot *snapshot, struct errors *errors)
{
    static double textbook[SERVERS][SERVERS];
    static double corrected[SERVERS][SERVERS];
    estimate(snapshot, true, textbook);
    estimate(snapshot, false, corrected);
    for (int a = 0; a < SERVERS; a++) {
        for (int b = a + 1; b < SERVERS; b++) {
            CHECK(textbook[a][b] >= truth[a][b] && corrected[a][b] <= textbook[a][b]);
            errors->textbook += textbook[a][b] - truth[a][b];
            errors->corrected += fabs(corrected[a][b] - truth[a][b]);
            errors->past_bound +=
                textbook[a][b] > truth[a][b] + snapshot->shape->epsilon * totals[a] * totals[b];
            errors->pairs++;
        }
    }
}

static void run_trial(const struct traffic *traffic, uint64_t seed, uint32_t heavy,
                      struct errors *errors)
{
    struct shape shape = shape_for(0.001, 0.01, seed, heavy);
    struct window *window = window_create(&shape, heavy, SERVERS);
    struct random random = random_from_seed(seed);
    for (int row = 0; row < traffic->rows; row++)
        rows[row] = draw_row(traffic, &random);
    fill_window(window, (size_t)traffic->rows);
    count_exactly((size_t)traffic->rows);

    struct packing plan = packing_plan(window_snapshot(window));
    char *bytes = memory_aligned(plan.size, 1);
    struct unpacked view = {};
    packing_write(window_snapshot(window), &plan, bytes);
    CHECK(packing_read(&view, &shape, (struct slice){bytes, plan.size}));
    compare(&view.snapshot, errors);
    packing_free(&view);
    memory_free(bytes);
    window_destroy(window);
}

int main(void)
{
    printf("%-18s %10s %10s %12s\n", "mean error", "textbook", "corrected", "(--heavy 0)");
    for (const struct traffic *traffic = traffics; traffic < traffics + countof(traffics);
         traffic++) {
        struct errors usual = {};
        struct errors bare = {};
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            run_trial(traffic, seed, 512, &usual);
            run_trial(traffic, seed, 0, &bare);
        }
        printf("%-18s %10.1f %10.1f %12.1f\n", traffic->name, usual.textbook / usual.pairs,
               usual.corrected / usual.pairs, bare.corrected / bare.pairs);
        CHECK(usual.past_bound <= 0.01 * usual.pairs);
        CHECK(usual.corrected <= traffic->most_error * usual.textbook);
        CHECK(bare.corrected <= 1.05 * bare.textbook);
    }
}
