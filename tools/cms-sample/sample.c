#include "sample.h"

#include "base/io/output.h"

void sample_pass(struct sample *sample)
{
    if (sample_skip(sample, 1))
        return;
    reservoir_pass(&sample->reservoir);
    sample->seen++;
}

struct sampled *sample_offer(struct sample *sample, struct slice text)
{
    if (sample_skip(sample, 1))
        return nullptr;
    size_t slot = reservoir_take(&sample->reservoir);
    array_extend(&sample->records, slot + 1);
    struct sampled *item = &sample->records.items[slot];
    item->number = sample->seen++;
    item->text = memcpy(memory_resize(item->text, text.size, 1), text.data, text.size);
    item->size = text.size;
    return item;
}

static int earliest_first(const void *left, const void *right)
{
    const struct sampled *a = left;
    const struct sampled *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

void sample_print(struct sample *sample)
{
    array_sort(&sample->records, earliest_first);
    ARRAY_EACH (record, &sample->records) {
        buffer_add(&output, record->text, record->size);
        buffer_add_byte(&output, '\n');
        output_flush_if_large();
    }
}
