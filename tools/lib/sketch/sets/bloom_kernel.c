#include "sketch/sets/bloom_layer.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* How many keys ahead a block is asked for, which hides the time that memory takes. */
constexpr int AHEAD = 24;

/* A block is handled as one, two or eight of the widest vectors there are. */
#if defined __AVX512F__
constexpr int LANES = 8;
#elif defined __AVX2__
constexpr int LANES = 4;
#else
constexpr int LANES = 1;
#endif

typedef uint64_t lanes __attribute__((vector_size(LANES * sizeof(uint64_t)), may_alias));

ALWAYS_INLINE bool any_set(lanes bits)
{
#if defined __AVX512F__
    return _mm512_test_epi64_mask((__m512i)bits, (__m512i)bits);
#elif defined __AVX2__
    return !_mm256_testz_si256((__m256i)bits, (__m256i)bits);
#else
    return bits[0];
#endif
}

/* Each round sets one bit in each of eight words, from six bits of a remix. The last round may
 * have fewer, in a run of words that the remix also chooses. */
ALWAYS_INLINE bool visit_block(const struct bloom_layer *layer, uint64_t hash, bool adding)
{
    alignas(64) static const uint64_t numbers[BLOOM_BLOCK_WORDS] = {0, 1, 2, 3, 4, 5, 6, 7};
    constexpr int PARTS = BLOOM_BLOCK_WORDS / LANES;
    lanes masks[PARTS] = {};
    for (uint32_t round = 0; round * BLOOM_BLOCK_WORDS < layer->hashes; round++) {
        uint64_t bits = bloom_remix(layer, hash, round);
        uint64_t left = layer->hashes - round * BLOOM_BLOCK_WORDS;
        for (int part = 0; part < PARTS; part++) {
            lanes word = ((const lanes *)numbers)[part];
            lanes used = (((word + (bits >> 61)) & 7) - left) >> 63;
            masks[part] |= used << (bits >> (6 * word) & 63);
        }
    }
    lanes *block = (lanes *)(layer->words + bloom_probe_word(layer, hash, 0));
    lanes missing = {};
    for (int part = 0; part < PARTS; part++) {
        missing |= masks[part] & ~block[part];
        if (adding)
            block[part] |= masks[part];
    }
    return !any_set(missing);
}

ALWAYS_INLINE bool visit_classic(const struct bloom_layer *layer, uint64_t hash, bool adding)
{
    uint64_t present = 1;
    for (uint32_t probe = 0; probe < layer->hashes; probe++) {
        uint64_t bit = hash_scale(bloom_remix(layer, hash, probe), layer->bits);
        present &= layer->words[bit / 64] >> bit % 64;
        if (adding)
            layer->words[bit / 64] |= UINT64_C(1) << bit % 64;
    }
    return present;
}

ALWAYS_INLINE size_t visit_all(struct bloom_layer *layer, const uint64_t *hashes, size_t count,
                               bool *found, bool adding)
{
    for (size_t i = 0; i < count && i < AHEAD; i++)
        __builtin_prefetch(layer->words + bloom_probe_word(layer, hashes[i], 0));
    for (size_t i = 0; i < count; i++) {
        if (adding && UNLIKELY(layer->keys >= layer->capacity))
            return i;
        if (i + AHEAD < count)
            __builtin_prefetch(layer->words + bloom_probe_word(layer, hashes[i + AHEAD], 0));
        if (adding && found[i])
            continue;
        bool present = layer->classic ? visit_classic(layer, hashes[i], adding)
                                      : visit_block(layer, hashes[i], adding);
        found[i] |= present;
        layer->keys += adding && !present;
    }
    return count;
}

/* Both work on a copy, which the compiler can keep in registers. */
static void find(const struct bloom_layer *layer, const uint64_t *hashes, size_t count, bool *found)
{
    struct bloom_layer copy = *layer;
    visit_all(&copy, hashes, count, found, false);
}

static size_t add(struct bloom_layer *layer, const uint64_t *hashes, size_t count, bool *found)
{
    struct bloom_layer copy = *layer;
    size_t done = visit_all(&copy, hashes, count, found, true);
    layer->keys = copy.keys;
    return done;
}

static uint64_t bits_set(const uint64_t *words, size_t count)
{
    uint64_t set = 0;
    for (size_t i = 0; i < count; i++)
        set += (uint64_t)__builtin_popcountll(words[i]);
    return set;
}

const struct bloom_kernel KERNEL_NAME(bloom_kernel) = {find, add, bits_set};
