#include "wire/binary_source.h"

#include "base/clock.h"
#include "wire/export/merge.h"
#include "wire/records.h"

struct source *binary_source_open(struct input *input)
{
    bool is_export = input_require(input, FRAMES_MAGIC_SIZE) != STEP_FAILED &&
                     memcmp(input_unread(input).data, EXPORT_MAGIC, FRAMES_MAGIC_SIZE - 1) == 0;
    return is_export ? merge_open(input, 1, NEVER) : records_open(input);
}

bool binary_source_settle_pacing(const struct source *source, struct pacing *pacing)
{
    const struct export_header *header = merge_header(source);
    pacing->clock = source->clock;
    pacing->merged = header && header->live;
    pacing->slide = pacing->slide ? pacing->slide : header ? header->slide : SECOND;
    if (header && pacing->slide % header->slide)
        return error_set("--slide must be a multiple of the export's, which is %.10g s",
                         time_in_seconds(header->slide));
    return pacing_check(pacing);
}
