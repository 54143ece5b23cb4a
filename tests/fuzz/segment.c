/* A segment: its header, and the snapshots of its round. */
#include "fuzz.h"
#include "wire/segment/segment_reader.h"

#include <fcntl.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char name[32];
    snprintf(name, sizeof name, "/fuzz-cms-%d", (int)getpid());
    int descriptor = shm_open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(write_fully(descriptor, data, size));
    close(descriptor);

    struct segment_reader reader;
    bool opened = segment_open(&reader, slice_of(name));
    shm_unlink(name);
    if (opened && shape_cell_count(&reader.shape) < 1 << 20) {
        /* Otherwise the reader would wait for a writer to finish. */
        segment_header(&reader.segment)->status_changes = 0;
        segment_header(&reader.segment)->round =
            segment_header(&reader.segment)
                ->status[offsetof(struct segment_status, round) / sizeof(uint64_t)];
        struct pair_finder *finder = pairs_create(&FUZZ_QUERY, &reader.shape);
        if (segment_look(&reader, &(struct segment_status){}))
            while (segment_next_looked(&reader) == STEP_READY &&
                   pairs_apply(finder, &reader.snapshot))
                fuzz_find_pairs(finder);
        pairs_destroy(finder);
    }
    segment_reader_close(&reader);
    return 0;
}
