/* False positives against the rate asked for. An argument adds the slow trials: a rate of 1e-6,
 * and a filter of over 2^32 bits. */
#include "sketch/sets/bloom.h"
#include "../check.h"
#include "base/containers/buffer.h"
#include "base/random.h"
#include "base/rows/client.h"

enum kind { ADDRESSES, URLS, RANDOM, KINDS };
constexpr int BATCH = 1000;

static void hash_keys(enum kind kind, uint64_t first, uint64_t hashes[BATCH])
{
    static struct buffer key;
    for (uint64_t i = 0; i < BATCH; i++) {
        key.size = 0;
        if (kind == URLS)
            buffer_add_string(&key, "https://example.com/articles/?page=");
        if (kind == ADDRESSES)
            client_format(&key, (uint32_t)(first + i), slice_of(""));
        else
            buffer_add_count(&key, kind == URLS ? first + i : hash_word(first + i, 7));
        hashes[i] = hash_bytes(buffer_slice(&key), hash_mix_seed(1));
    }
}

static uint64_t count_found(const struct bloom *bloom, enum kind kind, uint64_t first,
                            uint64_t count)
{
    uint64_t total = 0;
    for (uint64_t done = 0; done < count; done += BATCH) {
        uint64_t hashes[BATCH];
        bool found[BATCH];
        hash_keys(kind, first + done, hashes);
        bloom_find(bloom, hashes, BATCH, found);
        for (int i = 0; i < BATCH; i++)
            total += found[i];
    }
    return total;
}

static void scores(enum kind kind, double error, uint64_t capacity, uint64_t keys, uint64_t probes)
{
    static struct bloom bloom;
    bloom_start(&bloom, &(struct bloom_parameters){1, error, capacity});
    for (uint64_t done = 0; done < keys; done += BATCH) {
        uint64_t hashes[BATCH];
        bool found[BATCH];
        hash_keys(kind, done, hashes);
        CHECK(bloom_add(&bloom, hashes, BATCH, found));
    }
    struct bloom_census census = bloom_census(&bloom);
    double rate = (double)count_found(&bloom, kind, keys, probes) / (double)probes;
    printf("%-9s asked %-6g grown %-4g measured %-9.3g predicted %-9.3g %.1f bits a key\n",
           (const char *[]){"addresses", "URLs", "random"}[kind], error,
           (double)keys / (double)capacity, rate, census.false_positives,
           (double)census.bits / (double)keys);
    CHECK(count_found(&bloom, kind, 0, keys) == keys);
    CHECK(rate <= error && census.false_positives <= error);
    CHECK(census.keys > 0.97 * (double)keys && census.keys < 1.03 * (double)keys);
    CHECK(keys > capacity || error < 0.01 || census.bits <= 11 * keys);
    CHECK(keys > capacity || bloom.layer_count == 1);
    bloom_free(&bloom);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        scores(ADDRESSES, 0.01, 500000000, 500000000, 10000000);
    for (enum kind kind = 0; kind < KINDS; kind++) {
        scores(kind, 1e-2, 200000, 200000, 200000);
        scores(kind, 1e-3, 200000, 200000, 1000000);
        scores(kind, 1e-2, 1000, 1000000, 200000);
        scores(kind, 1e-3, 1000, 1000000, 1000000);
        if (argc > 1) {
            scores(kind, 1e-6, 200000, 200000, 200000000);
            scores(kind, 1e-6, 1000, 1000000, 200000000);
        }
    }
}
