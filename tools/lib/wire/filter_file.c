#include "wire/filter_file.h"

#include "base/hash.h"
#include "base/io/output.h"
#include "base/io/replace.h"
#include "wire/frames.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char magic[8] = {'\x89', 'C', 'M', 'S', 'B', 'L', 'M', '1'};

constexpr int CHUNK_WORDS = 1 << 13;
constexpr int ALWAYS_LOADED_CHUNKS = 1024;

struct stored_head {
    char magic[8];
    struct bloom_parameters parameters;
    uint64_t layer_count;
};

struct stored_layer {
    uint64_t bits, keys, capacity;
    uint32_t hashes, level;
};

static_assert(sizeof(struct stored_head) == 56 && sizeof(struct stored_layer) == 32);

static size_t chunks_in(const struct bloom_layer *layer)
{
    return (bloom_layer_words(layer) + CHUNK_WORDS - 1) / CHUNK_WORDS;
}

static struct slice chunk_of(const struct bloom_layer *layer, size_t chunk)
{
    size_t left = bloom_layer_words(layer) - chunk * CHUNK_WORDS;
    return (struct slice){(const char *)(layer->words + chunk * CHUNK_WORDS),
                          (left < CHUNK_WORDS ? left : CHUNK_WORDS) * sizeof(uint64_t)};
}

static void add_checksum(struct buffer *out, struct slice bytes)
{
    buffer_add(out, &(uint64_t){hash_bytes(bytes, 0)}, sizeof(uint64_t));
}

bool filter_file_save(const struct bloom *bloom, const char *path)
{
    const struct bloom_layer *end = bloom->layers + bloom->layer_count;
    struct buffer preamble = {};
    struct stored_head head = {.parameters = bloom->parameters, .layer_count = bloom->layer_count};
    memcpy(head.magic, magic, sizeof magic);
    buffer_add(&preamble, &head, sizeof head);
    for (const struct bloom_layer *layer = bloom->layers; layer < end; layer++)
        buffer_add(&preamble,
                   &(struct stored_layer){layer->bits, layer->keys, layer->capacity, layer->hashes,
                                          layer->level},
                   sizeof(struct stored_layer));
    for (const struct bloom_layer *layer = bloom->layers; layer < end; layer++)
        for (size_t chunk = 0; chunk < chunks_in(layer); chunk++)
            add_checksum(&preamble, chunk_of(layer, chunk));
    add_checksum(&preamble, buffer_slice(&preamble));

    struct replacement file;
    bool saved = replace_begin(&file, path);
    if (saved) {
        saved = write_fully(file.descriptor, preamble.data, preamble.size);
        for (const struct bloom_layer *layer = bloom->layers; saved && layer < end; layer++)
            saved = write_fully(file.descriptor, layer->words, bloom_layer_bytes(layer));
        saved = replace_finish(&file, saved, true);
    }
    buffer_free(&preamble);
    return saved;
}

static bool damaged(const struct filter_file *file, const char *what)
{
    return error_set("%s is damaged: %s", file->path, what);
}

static bool read_at(const struct filter_file *file, uint64_t offset, void *bytes, size_t size)
{
    ssize_t got = pread(file->descriptor, bytes, size, (off_t)offset);
    if (got < 0)
        return error_set("%s: %s", file->path, strerror(errno));
    return (size_t)got == size || damaged(file, "it is cut short");
}

/* Reads the next part of the preamble, and copies it out if `copy` is given. */
static bool read_on(struct filter_file *file, void *copy, size_t size)
{
    char *bytes = buffer_reserve(&file->preamble, size);
    if (!read_at(file, file->preamble.size, bytes, size))
        return false;
    if (copy)
        memcpy(copy, bytes, size);
    file->preamble.size += size;
    return true;
}

static bool read_head(struct filter_file *file, struct stored_head *head)
{
    if (!read_on(file, head->magic, sizeof magic))
        memset(head->magic, 0, sizeof magic);
    if (!frames_check_magic((struct slice){head->magic, sizeof magic}, magic, file->path,
                            "a cms-bloom filter"))
        return false;
    if (!read_on(file, &head->parameters, sizeof head->parameters) ||
        !read_on(file, &head->layer_count, sizeof head->layer_count))
        return false;
    const struct bloom_parameters *given = &head->parameters;
    bool fixed_is_sound = given->bits - 1 < BLOOM_MOST_BITS &&
                          given->hashes - 1 < BLOOM_MOST_HASHES && head->layer_count == 1;
    return (head->layer_count - 1 < BLOOM_MOST_LAYERS && given->error >= 1e-15 &&
            given->error < 1 &&
            (given->capacity ? given->capacity <= BLOOM_MOST_BITS : fixed_is_sound)) ||
           damaged(file, "its parameters are impossible");
}

static bool read_layers(struct filter_file *file, uint64_t count, uint64_t file_size)
{
    uint64_t words = 0;
    const struct bloom_parameters *given = &file->bloom.parameters;
    bool classic = !given->capacity;
    for (struct bloom_layer *layer = file->bloom.layers; layer < file->bloom.layers + count;
         layer++) {
        struct stored_layer stored;
        if (!read_on(file, &stored, sizeof stored))
            return false;
        *layer = (struct bloom_layer){stored.bits,   stored.keys,  stored.capacity,
                                      stored.hashes, stored.level, classic};
        if (layer->bits - 1 >= BLOOM_MOST_BITS || layer->hashes - 1 >= BLOOM_MOST_HASHES ||
            layer->level >= BLOOM_MOST_LAYERS ||
            (classic ? layer->bits != given->bits || layer->hashes != given->hashes ||
                           layer->capacity != UINT64_MAX
                     : layer->bits % BLOOM_BLOCK_BITS))
            return damaged(file, "a layer is impossible");
        words += bloom_layer_words(layer);
        file->chunk_count += chunks_in(layer);
    }
    uint64_t size = file->preamble.size + (file->chunk_count + 1 + words) * sizeof(uint64_t);
    return size == file_size ||
           damaged(file, size > file_size ? "it is cut short" : "it is longer than it should be");
}

bool filter_file_open(struct filter_file *file, const char *path)
{
    *file = (struct filter_file){path, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct stat status;
    struct stored_head head;
    uint64_t checksum;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return error_set("%s: %s", path, strerror(errno));
    if (!read_head(file, &head))
        return false;
    file->bloom.parameters = head.parameters;
    if (!read_layers(file, head.layer_count, (uint64_t)status.st_size) ||
        !read_on(file, nullptr, file->chunk_count * sizeof checksum))
        return false;
    uint64_t expected = hash_bytes(buffer_slice(&file->preamble), 0);
    if (!read_on(file, &checksum, sizeof checksum))
        return false;
    if (checksum != expected)
        return damaged(file, "its header does not match its checksum");
    for (; file->bloom.layer_count < head.layer_count; file->bloom.layer_count++)
        bloom_allocate(&file->bloom.layers[file->bloom.layer_count]);
    file->loaded = memory_zeroed(file->chunk_count, sizeof *file->loaded);
    return true;
}

/* Where a layer's chunks start, in their numbering and in the file. */
struct layer_place {
    const struct bloom_layer *layer;
    size_t first_chunk;
    uint64_t offset;
};

static struct layer_place first_place(const struct filter_file *file)
{
    return (struct layer_place){file->bloom.layers, 0, file->preamble.size};
}

static bool next_place(const struct filter_file *file, struct layer_place *place)
{
    place->first_chunk += chunks_in(place->layer);
    place->offset += bloom_layer_bytes(place->layer);
    return ++place->layer < file->bloom.layers + file->bloom.layer_count;
}

static bool load_chunk(struct filter_file *file, const struct layer_place *place, size_t chunk)
{
    size_t number = place->first_chunk + chunk;
    if (file->loaded[number])
        return true;
    struct slice bytes = chunk_of(place->layer, chunk);
    uint64_t checksum;
    memcpy(&checksum,
           slice_end(buffer_slice(&file->preamble)) -
               (file->chunk_count + 1 - number) * sizeof checksum,
           sizeof checksum);
    if (!read_at(file, place->offset + chunk * CHUNK_WORDS * sizeof(uint64_t), (char *)bytes.data,
                 bytes.size))
        return false;
    file->loaded[number] = true;
    file->loaded_count++;
    return hash_bytes(bytes, 0) == checksum ||
           damaged(file, "its bits do not match their checksum");
}

bool filter_file_load_all(struct filter_file *file)
{
    struct layer_place place = first_place(file);
    do {
        memory_prefer_huge(place.layer->words, bloom_layer_bytes(place.layer));
        for (size_t chunk = 0; chunk < chunks_in(place.layer); chunk++)
            if (!load_chunk(file, &place, chunk))
                return false;
    } while (next_place(file, &place));
    return true;
}

bool filter_file_load_for(struct filter_file *file, const uint64_t *hashes, size_t count)
{
    if (file->loaded_count == file->chunk_count)
        return true;
    if (file->chunk_count <= ALWAYS_LOADED_CHUNKS || file->loaded_count > file->chunk_count / 4)
        return filter_file_load_all(file);
    struct layer_place place = first_place(file);
    do {
        uint32_t probes = place.layer->classic ? place.layer->hashes : 1;
        for (size_t i = 0; i < count * probes; i++) {
            size_t word = bloom_probe_word(place.layer, hashes[i / probes], (uint32_t)(i % probes));
            if (!load_chunk(file, &place, word / CHUNK_WORDS))
                return false;
        }
    } while (next_place(file, &place));
    return true;
}

void filter_file_close(struct filter_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    buffer_free(&file->preamble);
    memory_free(file->loaded);
}
