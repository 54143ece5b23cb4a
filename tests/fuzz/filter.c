/* A Bloom filter's file. Whatever opens must keep the keys that are then added. */
#include "fuzz.h"
#include "wire/filter_file.h"

/* Mends the checksums of a file whose layers have one chunk each. See cms-filter(5). */
static struct slice seal(struct slice bytes)
{
    constexpr int COUNT_AT = 48;
    constexpr int LAYERS_AT = 56;
    constexpr int LAYER_SIZE = 32;
    constexpr int WORD = 8;
    size_t count = bytes.size > LAYERS_AT ? (unsigned char)bytes.data[COUNT_AT] : 0;
    size_t sums = LAYERS_AT + count * LAYER_SIZE;
    size_t at = sums + (count + 1) * WORD;
    if (at > bytes.size)
        return bytes;
    for (size_t layer = 0; layer < count; layer++) {
        uint32_t bits;
        memcpy(&bits, bytes.data + LAYERS_AT + layer * LAYER_SIZE, sizeof bits);
        size_t size = bloom_layer_bytes(&(struct bloom_layer){bits});
        if (at + size <= bytes.size)
            fuzz_put_checksum(bytes.data + sums + layer * WORD,
                              (struct slice){bytes.data + at, size});
        at += size;
    }
    fuzz_put_checksum(bytes.data + sums + count * WORD,
                      (struct slice){bytes.data, sums + count * WORD});
    return bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct filter_file file;
    uint64_t hashes[40];
    bool found[countof(hashes)];
    for (size_t i = 0; i < countof(hashes); i++)
        hashes[i] = hash_word(i, size);
    /* A sound file may ask for any amount of memory when it grows. */
    if (filter_file_open(&file, fuzz_file(seal(fuzz_copy(data, size)))) &&
        filter_file_load_all(&file) && bloom_census(&file.bloom).bits &&
        file.bloom.parameters.capacity < 1000 &&
        file.bloom.layers[file.bloom.layer_count - 1].level < 4 &&
        bloom_add(&file.bloom, hashes, countof(hashes), found)) {
        bloom_find(&file.bloom, hashes, countof(hashes), found);
        CHECK(!memchr(found, false, sizeof found));
        static struct bloom fresh;
        bloom_start(&fresh, &file.bloom.parameters);
        bloom_covers(&fresh, &file.bloom);
        bloom_unite(&file.bloom, &fresh);
        bloom_free(&fresh);
    }
    bloom_free(&file.bloom);
    filter_file_close(&file);
    return 0;
}
