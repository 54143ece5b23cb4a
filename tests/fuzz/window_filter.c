/* A saved filter with a window, which then takes a few rows. */
#include "../../tools/cms-bloom/window_file.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct last_seen last_seen = {};
    bool loaded = window_file_load(fuzz_file(fuzz_seal_frames(fuzz_copy(data, size))), &last_seen,
                                   &(uint64_t){});
    for (uint64_t row = 0; loaded && row < 50; row++) {
        last_seen_move(&last_seen, (int64_t)(row * row % 97) * SECOND);
        last_seen_see(&last_seen, hash_word(row % 20, 0));
    }
    last_seen_free(&last_seen);
    return 0;
}
