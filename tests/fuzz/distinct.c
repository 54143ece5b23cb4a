/* A saved count, merged with itself. */
#include "../../tools/cms-distinct/saved.h"
#include "fuzz.h"

static void ignore(const struct group_count *group)
{
    (void)group;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *path = fuzz_file(fuzz_seal_frames(fuzz_copy(data, size)));
    struct counts counts = {};
    if (saved_merge((char *[]){path, path, nullptr}, &counts, &(struct saved_facts){}))
        counts_visit(&counts, ignore);
    counts_expire(&counts, NEVER);
    array_free(&counts.panes);
    return 0;
}
