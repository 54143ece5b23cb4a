#include "wire/export/binary_source.h"

#include "base/clock.h"
#include "wire/export/merge.h"
#include "wire/records.h"

bool binary_source_open(const char *path, struct input *input, struct source **source)
{
    enum step step = input_open(input, path) ? input_require(input, 1) : STEP_FAILED;
    if (step != STEP_READY)
        return step == STEP_END && error_set_echo("%s: there are no records", input->name);
    if (input_unread(input).data[0] != EXPORT_MAGIC[0])
        return true;
    bool is_export = input_require(input, FRAMES_MAGIC_SIZE) != STEP_FAILED &&
                     memcmp(input_unread(input).data, EXPORT_MAGIC, FRAMES_MAGIC_SIZE - 1) == 0;
    *source = is_export ? merge_open(input, 1, NEVER) : records_open(input);
    return *source;
}

bool binary_source_settle_pacing(const struct source *source, struct pacing *pacing, int64_t every)
{
    const struct export_header *header = merge_header(source);
    pacing->clock = source->clock;
    pacing->merged = header && header->live;
    pacing_fill_in(pacing, every, header ? header->slide : SECOND);
    if (header && pacing->slide % header->slide)
        return error_set("--slide must be a multiple of the export's, which is %.10g s",
                         time_in_seconds(header->slide));
    return pacing_check(pacing);
}
