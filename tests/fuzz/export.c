/* An export, merged with itself. */
#include "fuzz.h"
#include "wire/export/merge.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file(fuzz_seal_frames(fuzz_copy(data, size)));
    struct input inputs[2];
    CHECK(input_open(&inputs[0], path) && input_open(&inputs[1], path));
    struct source *source = merge_open(inputs, countof(inputs), NEVER);
    if (source)
        fuzz_sketch(source, merge_header(source)->shape, merge_header(source)->slide);
    return 0;
}
