/* A saved list of keys, merged with itself and printed. */
#include "../../tools/cms-topk/listing.h"
#include "../../tools/cms-topk/saved.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *path = fuzz_file(fuzz_seal_frames(fuzz_copy(data, size)));
    struct tally tally = {{.capacity = 4}};
    if (saved_merge((char *[]){path, path, nullptr}, &tally))
        listing_write(&(struct listing){{size % 4, &output}, .length = 2}, &tally);
    top_keys_free(&tally.keys);
    output.size = 0;
    return 0;
}
