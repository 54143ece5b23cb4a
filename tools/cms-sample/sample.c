#include "sample.h"

#include "base/io/output.h"

#include <stdlib.h>

void sample_offer(struct sample *sample, struct slice text)
{
    if (sample_skip(sample, 1))
        return;
    size_t slot = reservoir_take(&sample->reservoir);
    if (slot == sample->count) {
        MEMORY_RESERVE(sample->items, sample->capacity, sample->count + 1);
        sample->items[sample->count++] = (struct sampled){};
    }
    struct sampled *item = &sample->items[slot];
    item->number = sample->seen++;
    item->text = memcpy(memory_resize(item->text, text.size, 1), text.data, text.size);
    item->size = text.size;
}

static int earliest_first(const void *left, const void *right)
{
    const struct sampled *a = left;
    const struct sampled *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

void sample_print(struct sample *sample)
{
    if (sample->count)
        qsort(sample->items, sample->count, sizeof *sample->items, earliest_first);
    for (size_t i = 0; i < sample->count; i++) {
        buffer_add(&output, sample->items[i].text, sample->items[i].size);
        buffer_add_byte(&output, '\n');
        output_flush_if_large();
    }
}
