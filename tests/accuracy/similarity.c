/* Pair counts and their stated doubt, over many seeds, against counts made by sorting.
 * The one argument is the number of seeds. */
#include "../stages.h"
#include "base/random.h"

#include <math.h>

constexpr int SERVERS = 40;
constexpr int PAIRS = SERVERS * (SERVERS - 1) / 2;
constexpr int WINDOW = 4;
constexpr int BUSY_SLIDES = 8;
constexpr int SLIDES = BUSY_SLIDES + WINDOW;
constexpr int BUSY_ROWS = 16000;
constexpr int CALM_ROWS = 800;
constexpr int SMALL_HOLD = 6000;

/* Thresholds are set where this many pairs reach them in the first full window. */
static const int ranks[] = {6, 60, 400};
constexpr int TAUS = countof(ranks);

enum traffic { EVEN, POOLED, ZIPF, BURSTY, NEEDLE, TRAFFIC_COUNT };
static const char *const traffic_names[] = {"even", "pooled", "Zipf", "bursty", "needle"};

static uint64_t rows[SLIDES][BUSY_ROWS]; /* client << 8 | server */
static double truths[SLIDES][SERVERS][SERVERS];

static int rows_in(int slide)
{
    return slide < BUSY_SLIDES ? BUSY_ROWS : CALM_ROWS;
}

static uint64_t draw_client(enum traffic traffic, uint64_t server, struct random *random)
{
    uint64_t stranger = (1 << 20) + random_below(random, 1 << 29);
    switch (traffic) {
    case POOLED: return server / 5 * 4000 + random_below(random, 4000);
    case ZIPF: return (uint64_t)pow(15 * random_fraction(random) + 1, 5);
    case BURSTY: return random_below(random, 60000);
    case NEEDLE: return server < 4 && random_below(random, 20) == 0 ? server / 2 : stranger;
    default: return server < 4 && random_next(random) % 2 ? random_below(random, 64) : stranger;
    }
}

static void draw_slide(enum traffic traffic, int slide, struct random *random)
{
    for (int row = 0; row < rows_in(slide);) {
        uint64_t server = random_below(random, SERVERS);
        uint64_t client = draw_client(traffic, server, random);
        bool bursts = traffic == BURSTY && random_below(random, 500) == 0;
        for (uint64_t left = bursts ? random_below(random, 200) + 1 : 1;
             left-- > 0 && row < rows_in(slide);)
            rows[slide][row++] = client << 8 | (server + left % 3) % SERVERS;
    }
}

static int by_value(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void count_exactly(int newest)
{
    static uint64_t sorted[WINDOW * BUSY_ROWS];
    size_t count = 0;
    for (int slide = newest; slide >= 0 && slide > newest - WINDOW; slide--)
        for (int row = 0; row < rows_in(slide); row++)
            sorted[count++] = rows[slide][row];
    qsort(sorted, count, sizeof *sorted, by_value);
    memset(truths[newest], 0, sizeof *truths);
    for (size_t start = 0, end = 0; start < count; start = end) {
        double requests[SERVERS] = {};
        for (; end < count && sorted[end] >> 8 == sorted[start] >> 8; end++)
            requests[sorted[end] & 255]++;
        for (size_t row = start; end - start > 1 && row < end; row++)
            for (int other = 0; other < SERVERS; other++)
                truths[newest][sorted[row] & 255][other] += requests[other];
    }
}

static uint64_t true_pairs(int slide, double tau)
{
    uint64_t pairs = 0;
    for (int a = 0; a < SERVERS; a++)
        for (int b = a + 1; b < SERVERS; b++)
            pairs += truths[slide][a][b] >= tau;
    return pairs;
}

static double tau_at(int rank)
{
    uint64_t similarities[PAIRS];
    size_t count = 0;
    for (int a = 0; a < SERVERS; a++)
        for (int b = a + 1; b < SERVERS; b++)
            similarities[count++] = (uint64_t)truths[WINDOW - 1][a][b];
    qsort(similarities, count, sizeof *similarities, by_value);
    return fmax((double)similarities[PAIRS - rank], 1);
}

struct score {
    double reports, covered, error, unsure;
};

static void check_exact(struct pair_finder *finder, const struct findings *findings, int slide,
                        double tau)
{
    CHECK(findings->pairs == true_pairs(slide, tau) && !findings->unsure && !findings->cause);
    for (size_t i = 0; i < findings->listed_count; i++) {
        const struct listed_pair *pair = (struct listed_pair[]){pairs_listed(finder, i)};
        CHECK((double)pair->similarity ==
              truths[slide][(size_t)pair->a.data[0]][(size_t)pair->b.data[0]]);
    }
}

static void mark(struct score *score, const struct findings *findings, int slide, double tau)
{
    double error = fabs((double)findings->pairs - (double)true_pairs(slide, tau));
    score->reports++;
    score->covered += error <= (double)findings->unsure;
    score->error += error;
    score->unsure += (double)findings->unsure;
}

static void run_trial(uint64_t seed, uint64_t hold, struct score *score)
{
    struct shape shape = shape_for(0.001, 0.01, seed);
    struct window window = {{{.window = WINDOW, .slide = 1}, SERVERS, hold}, {&shape}};
    struct batch *batch = stages_batch(SERVERS);
    struct pair_finder *finders[TAUS];
    for (int i = 0; i < TAUS; i++)
        finders[i] =
            pairs_create(&(struct pair_query){tau_at(ranks[i]), .list = i ? 0 : 10}, &shape);
    for (int slide = 0; slide < SLIDES; slide++) {
        for (int row = 0; row < rows_in(slide); row++) {
            batch_add(batch, 0, rows[slide][row] & 255, (uint32_t)(rows[slide][row] >> 8),
                      slice_of(""));
            if (batch->count == BATCH_ROWS || row + 1 == rows_in(slide))
                CHECK(stages_add(&window, batch, slide, slide));
        }
        stages_close_at(&window, slide, finders, TAUS);
        for (int i = 0; i < TAUS; i++) {
            const struct findings *findings = pairs_find(finders[i]);
            double tau = tau_at(ranks[i]);
            CHECK(findings->at_most >= true_pairs(slide, tau));
            if (hold == HOLD_USUAL || (hold && slide == SLIDES - 1))
                check_exact(finders[i], findings, slide, tau);
            else if (slide < BUSY_SLIDES)
                mark(score, findings, slide, tau);
        }
    }
    for (int i = 0; i < TAUS; i++)
        pairs_destroy(finders[i]);
    window_free(&window);
}

int main(int argc, char **argv)
{
    uint64_t seeds = argc > 1 ? strtoull(argv[1], nullptr, 10) : 5;
    printf("%-8s %6s %8s %12s %11s %12s\n", "traffic", "hold", "reports", "within doubt",
           "mean error", "mean unsure");
    for (enum traffic traffic = 0; traffic < TRAFFIC_COUNT; traffic++) {
        struct score scores[2] = {};
        for (uint64_t seed = 0; seed < seeds; seed++) {
            struct random random = random_from_seed(seed);
            for (int slide = 0; slide < SLIDES; slide++) {
                draw_slide(traffic, slide, &random);
                count_exactly(slide);
            }
            run_trial(seed, HOLD_USUAL, nullptr);
            run_trial(seed, SMALL_HOLD, &scores[0]);
            run_trial(seed, 0, &scores[1]);
        }
        for (const struct score *score = scores; score < scores + 2; score++)
            printf("%-8s %6d %8.0f %11.1f%% %11.1f %12.1f\n", traffic_names[traffic],
                   score == scores ? SMALL_HOLD : 0, score->reports,
                   100 * score->covered / score->reports, score->error / score->reports,
                   score->unsure / score->reports);
        CHECK(scores[0].covered >= 0.99 * scores[0].reports);
        CHECK(scores[1].covered >= 0.99 * scores[1].reports);
    }
}
