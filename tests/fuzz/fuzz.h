/* What the libFuzzer targets share. `make fuzz` builds and runs them. */
#pragma once

#include "../stages.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/io/output.h"
#include "wire/frames.h"
#include "wire/results.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A copy with the margins that the product's buffers have. It lasts until the next call. */
static inline struct slice fuzz_copy(const uint8_t *data, size_t size)
{
    static struct buffer copy;
    buffer_free(&copy);
    memset(buffer_reserve(&copy, READ_SLACK + size), 0, size + (size_t)2 * READ_SLACK);
    copy.size = READ_SLACK;
    buffer_add(&copy, data, size);
    return slice_after(buffer_slice(&copy), READ_SLACK);
}

/* The name of a regular file that holds the bytes until the next call. */
static inline char *fuzz_file(struct slice bytes)
{
    static char path[32];
    static int descriptor = -1;
    if (descriptor < 0)
        descriptor = memfd_create("input", 0);
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    CHECK(ftruncate(descriptor, 0) == 0 &&
          pwrite(descriptor, bytes.data, bytes.size, 0) == (ssize_t)bytes.size);
    return path;
}

static inline void fuzz_put_checksum(const char *at, struct slice covered)
{
    memcpy((char *)at, &(uint64_t){hash_bytes(covered, 0)}, sizeof(uint64_t));
}

/* Mends the checksums, which would stop nearly every mutation at the door. */
static inline struct slice fuzz_seal_frames(struct slice bytes)
{
    uint32_t size;
    for (size_t at = FRAMES_MAGIC_SIZE; at + sizeof size <= bytes.size; at += sizeof(uint64_t)) {
        memcpy(&size, bytes.data + at, sizeof size);
        struct slice body = {bytes.data + at + sizeof size, size};
        at += sizeof size + size;
        if (at + sizeof(uint64_t) <= bytes.size)
            fuzz_put_checksum(slice_end(body), body);
    }
    return bytes;
}

#define FUZZ_QUERY (struct pair_query){.tau = 2, .list = 3, .jaccard = 0.01, .reach = 2}

/* Does after a snapshot what cms-pairs does. */
static inline void fuzz_find_pairs(struct pair_finder *finder)
{
    struct results_writer writer = {.query = FUZZ_QUERY};
    const struct findings *findings = pairs_find(finder);
    CHECK(findings->pairs <= findings->at_most);
    results_set_findings(&writer, finder, findings);
    buffer_free(&writer.findings);
}

/* Takes whatever a reader accepts on through the later stages, and closes the source. A few bytes
 * can stand for any number of rows or slides, so only the first are taken. */
static inline void fuzz_sketch(struct source *source, struct shape shape, int64_t slide)
{
    struct pacing pacing = {.window = slide < TIME_LIMIT / 8 ? 3 * slide : slide, .slide = slide};
    struct window window = {{pacing, .most_servers = 20, .hold = 40}, {&shape}, .must_go_on = true};
    struct slide_clock slides = slide_clock_for(&pacing, source);
    struct pair_finder *finder = pairs_create(&FUZZ_QUERY, &shape);
    int steps = shape_cell_count(&shape) < 1 << 15 ? 40 : 0;
    while (steps-- > 0 && slide_clock_read(&slides, source) == STEP_READY) {
        for (enum slide_event event; steps-- > 0 && (event = slide_clock_next(&slides));) {
            if (!(event == SLIDE_ROWS ? window_add(&window, &slides.rows)
                                      : stages_close_slide(&window, &slides, &finder, 1)))
                steps = 0;
            else if (event == SLIDE_CLOSED)
                fuzz_find_pairs(finder);
        }
    }
    pairs_destroy(finder);
    window_free(&window);
    source->close(source);
}

#define FUZZ_SHAPE shape_for(0.1, 0.1, 1)
