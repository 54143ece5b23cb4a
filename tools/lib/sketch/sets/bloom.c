#include "sketch/sets/bloom.h"

#include "base/error.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

/* The first layer gets most of the error, which keeps a filter of known capacity small. The others
 * get halves of a second share, and a tenth is left so that chance does not break the promise. */
constexpr double first_share = 0.75;
constexpr double growth_share = 0.15;
constexpr double growth = 3;

/* The rate of a blocked layer with `load` keys in the average block. Blocks vary as by Poisson. */
static double blocked_rate(double load, uint32_t hashes)
{
    double rate = 0;
    double chance = exp(-load);
    double per_key = pow(63.0 / 64, (double)hashes / BLOOM_BLOCK_WORDS);
    double still_clear = 1;
    for (int keys = 1; keys < 4 * load + 60; keys++) {
        chance *= load / keys;
        still_clear *= per_key;
        /* Several bits of one word are likelier to be set together than bits of separate words. */
        double spread = 1 + (hashes > BLOOM_BLOCK_WORDS) * (double)hashes * hashes / 8192;
        rate += chance * spread * pow(1 - still_clear, hashes);
    }
    return rate;
}

/* The most keys a block can take at this rate. */
static double best_load(double rate, uint32_t hashes)
{
    double low = 0;
    double high = BLOOM_BLOCK_BITS;
    for (int step = 0; step < 20; step++) {
        double middle = (low + high) / 2;
        *(blocked_rate(middle, hashes) <= rate ? &low : &high) = middle;
    }
    return low;
}

static struct bloom_layer sized_layer(const struct bloom_parameters *parameters, uint32_t level)
{
    if (!parameters->capacity)
        return (struct bloom_layer){parameters->bits, .capacity = UINT64_MAX,
                                    .hashes = (uint32_t)parameters->hashes, .classic = true};
    double rate = parameters->error * (level ? ldexp(growth_share, -(int)level) : first_share);
    /* A tiny first layer must not be followed by dozens more. */
    double capacity = (double)parameters->capacity * pow(growth, level);
    capacity = level ? fmax(capacity, 4096 * pow(growth, level)) : capacity;
    uint32_t hashes = (uint32_t)fmin(fmax(-log2(rate) / 2, 1), BLOOM_MOST_HASHES);
    double load = best_load(rate, hashes);
    for (double more; hashes < BLOOM_MOST_HASHES && (more = best_load(rate, hashes + 1)) > load;
         hashes++)
        load = more;
    double blocks = fmin(ceil(capacity / load), (double)BLOOM_MOST_BITS / BLOOM_BLOCK_BITS);
    return (struct bloom_layer){(uint64_t)blocks * BLOOM_BLOCK_BITS, .capacity = (uint64_t)capacity,
                                .hashes = hashes, .level = level};
}

void bloom_allocate(struct bloom_layer *layer)
{
    layer->words = memory_pages(bloom_layer_bytes(layer));
}

static void add_layer(struct bloom *bloom, uint32_t level)
{
    struct bloom_layer *layer = &bloom->layers[bloom->layer_count++];
    *layer = sized_layer(&bloom->parameters, level);
    bloom_allocate(layer);
    memory_prefer_huge(layer->words, bloom_layer_bytes(layer));
}

static void free_layer(struct bloom_layer *layer)
{
    memory_free_pages(layer->words, bloom_layer_bytes(layer));
    layer->words = nullptr;
}

void bloom_start(struct bloom *bloom, const struct bloom_parameters *parameters)
{
    *bloom = (struct bloom){*parameters};
    add_layer(bloom, 0);
}

void bloom_free(struct bloom *bloom)
{
    while (bloom->layer_count)
        free_layer(&bloom->layers[--bloom->layer_count]);
}

static bool has_room_for_layer(const struct bloom *bloom)
{
    return bloom->layer_count < BLOOM_MOST_LAYERS ||
           error_set("the filter has reached its limit of %d layers: build it again with a larger "
                     "--capacity",
                     BLOOM_MOST_LAYERS);
}

bool bloom_grow(struct bloom *bloom)
{
    if (!has_room_for_layer(bloom))
        return false;
    add_layer(bloom, bloom->layers[bloom->layer_count - 1].level + 1);
    return true;
}

void bloom_find(const struct bloom *bloom, const uint64_t *hashes, size_t count, bool *found)
{
    memset(found, 0, count);
    for (uint32_t i = 0; i < bloom->layer_count; i++)
        CPU_CHOOSE(bloom_kernel)->find(&bloom->layers[i], hashes, count, found);
}

bool bloom_add(struct bloom *bloom, const uint64_t *hashes, size_t count, bool *found)
{
    const struct bloom_kernel *kernel = CPU_CHOOSE(bloom_kernel);
    memset(found, 0, count);
    for (uint32_t i = 0; i + 1 < bloom->layer_count; i++)
        kernel->find(&bloom->layers[i], hashes, count, found);
    for (size_t done = 0;;) {
        struct bloom_layer *last = &bloom->layers[bloom->layer_count - 1];
        done += kernel->add(last, hashes + done, count - done, found + done);
        kernel->find(last, hashes + done, count - done, found + done);
        if (!memchr(found + done, false, count - done))
            return true;
        if (!bloom_grow(bloom))
            return false;
    }
}

static uint64_t bits_set_in(const struct bloom_layer *layer)
{
    return CPU_CHOOSE(bloom_kernel)->bits_set(layer->words, bloom_layer_words(layer));
}

/* A full layer gives the most that its size can tell. */
static double keys_in(const struct bloom_layer *layer, uint64_t bits_set)
{
    double bits = (double)layer->bits;
    double clear = fmax(bits - (double)bits_set, 0.5) / bits;
    if (layer->classic)
        return -bits / layer->hashes * log(clear);
    uint32_t rounds = layer->hashes / BLOOM_BLOCK_WORDS;
    double per_key = pow(63.0 / 64, rounds) * (1 - (layer->hashes % BLOOM_BLOCK_WORDS) / 512.0);
    return -bits / BLOOM_BLOCK_BITS * log(clear) / (1 - per_key);
}

void bloom_recount(struct bloom_layer *layer)
{
    layer->keys = (uint64_t)fabs(keys_in(layer, bits_set_in(layer)));
}

static double rate_of(const struct bloom_layer *layer, uint64_t bits_set)
{
    double blocks = (double)layer->bits / BLOOM_BLOCK_BITS;
    return layer->classic
               ? pow((double)bits_set / (double)layer->bits, layer->hashes)
               : blocked_rate(fmin(keys_in(layer, bits_set) / blocks, 700), layer->hashes);
}

struct bloom_census bloom_census(const struct bloom *bloom)
{
    struct bloom_census census = {};
    for (const struct bloom_layer *layer = bloom->layers;
         layer < bloom->layers + bloom->layer_count; layer++) {
        uint64_t bits_set = bits_set_in(layer);
        census.bits += layer->bits;
        census.bits_set += bits_set;
        census.keys += bits_set ? keys_in(layer, bits_set) : 0;
        census.false_positives += (1 - census.false_positives) * rate_of(layer, bits_set);
    }
    return census;
}

double bloom_fixed_capacity(const struct bloom_parameters *parameters)
{
    double hashes = (double)parameters->hashes;
    return -(double)parameters->bits / hashes * log1p(-pow(parameters->error, 1 / hashes));
}

bool bloom_match(const struct bloom_parameters *a, const struct bloom_parameters *b)
{
    if (!a->capacity != !b->capacity)
        return error_set(
            "they differ in sizing: one has --bits and --hashes, the other --capacity");
    return error_unless_same("bits", (double)a->bits, (double)b->bits) &&
           error_unless_same("hashes", (double)a->hashes, (double)b->hashes) &&
           error_unless_same("capacity", (double)a->capacity, (double)b->capacity) &&
           (!a->capacity || error_unless_same("error", a->error, b->error)) &&
           (a->seed == b->seed || error_set("they differ in seed"));
}

static bool has_shape_of(const struct bloom_layer *a, const struct bloom_layer *b)
{
    return a->level == b->level && a->bits == b->bits && a->hashes == b->hashes;
}

/* Merges the bits if the layer then stays within its capacity, give or take the error in counting
 * keys from bits, or if they add nothing. */
static bool merge_layer(struct bloom_layer *layer, const struct bloom_layer *other)
{
    size_t words = bloom_layer_words(layer);
    uint64_t united = 0;
    for (size_t i = 0; i < words; i++)
        united += (uint64_t)__builtin_popcountll(layer->words[i] | other->words[i]);
    double keys = fmin(keys_in(layer, united), (double)(layer->keys + other->keys));
    if (keys > 1.01 * (double)layer->capacity && united > bits_set_in(layer))
        return false;
    for (size_t i = 0; i < words; i++)
        layer->words[i] |= other->words[i];
    layer->keys = (uint64_t)fmax(keys, (double)layer->keys);
    return true;
}

static bool take_layer(struct bloom *bloom, struct bloom_layer *other)
{
    uint32_t place = 0;
    for (uint32_t i = 0; i < bloom->layer_count; i++) {
        if (has_shape_of(&bloom->layers[i], other) && merge_layer(&bloom->layers[i], other))
            return true;
        place += bloom->layers[i].level <= other->level;
    }
    if (!has_room_for_layer(bloom))
        return false;
    memmove(&bloom->layers[place + 1], &bloom->layers[place],
            (bloom->layer_count++ - place) * sizeof *other);
    bloom->layers[place] = *other;
    other->words = nullptr;
    return true;
}

bool bloom_unite(struct bloom *bloom, struct bloom *other)
{
    bool united = true;
    for (uint32_t i = 0; united && i < other->layer_count; i++)
        united = take_layer(bloom, &other->layers[i]);
    bloom_free(other);
    return united;
}

static bool layer_covers(const struct bloom_layer *layer, const struct bloom_layer *other)
{
    uint64_t outside = !has_shape_of(layer, other);
    for (size_t i = 0; !outside && i < bloom_layer_words(layer); i++)
        outside = other->words[i] & ~layer->words[i];
    return !outside;
}

bool bloom_covers(const struct bloom *bloom, const struct bloom *other)
{
    for (uint32_t j = 0; j < other->layer_count; j++) {
        bool covered = false;
        for (uint32_t i = 0; !covered && i < bloom->layer_count; i++)
            covered = layer_covers(&bloom->layers[i], &other->layers[j]);
        if (!covered)
            return false;
    }
    return true;
}
