/* A saved count, merged with itself. */
#include "../../tools/cms-distinct/saved.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static group_counts list;
    char *path = fuzz_file(fuzz_seal_frames(fuzz_copy(data, size)));
    struct counts counts = {};
    struct saved_facts facts = {};
    if (saved_merge((char *[]){path, path, nullptr}, &counts, &facts))
        counts_list(&counts, &counts, &facts.rules, &list);
    counts_free(&counts);
    return 0;
}
