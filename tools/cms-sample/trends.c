#include "trends.h"

#include "base/io/escape.h"
#include "base/io/output.h"
#include "base/rows/batch.h"

#include <stdlib.h>

struct tag_count {
    struct slice tag;
    uint64_t count;
};

static int commonest_first(const void *left, const void *right)
{
    const struct tag_count *a = left;
    const struct tag_count *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return slice_compare(a->tag, b->tag);
}

/* Returns how many there are. They point into the sample. */
static size_t rank_tags(const struct sample *sample, struct tag_count **ranked)
{
    struct names names = {};
    size_t capacity = 0;
    for (const struct sampled *item = sample->items; item < sample->items + sample->count; item++) {
        for (const char *next = item->text; next < item->text + item->size;) {
            struct slice tag = labels_get(next, 0);
            uint32_t known = names.count;
            uint32_t number = names_add(&names, tag);
            MEMORY_RESERVE(*ranked, capacity, (size_t)known + 1);
            (*ranked)[number] =
                (struct tag_count){tag, number < known ? (*ranked)[number].count + 1 : 1};
            next = slice_end(tag);
        }
    }
    size_t count = names.count;
    names_free(&names);
    if (count)
        qsort(*ranked, count, sizeof **ranked, commonest_first);
    return count;
}

void trends_start(struct trends *report)
{
    report->table.out = &output;
    table_add_column(&report->table, "posts");
    table_add_column(&report->table, "tag");
    table_add_column(&report->table, "count");
    if (!report->as_text)
        table_header(&report->table);
}

void trends_report(struct trends *report, const struct sample *sample)
{
    /* The ranking stands until the reservoir takes another post, which soon becomes rare. */
    static struct tag_count *ranked;
    static size_t count;
    static uint64_t ranked_at = UINT64_MAX;
    if (ranked_at != sample->reservoir.next) {
        memory_free(ranked);
        ranked = nullptr;
        count = rank_tags(sample, &ranked);
        ranked_at = sample->reservoir.next;
    }
    if (report->as_text) {
        buffer_add_string(&output, "The number of tweets with tags from the beginning: ");
        buffer_add_count(&output, sample->seen);
    }
    for (size_t i = 0, frequencies = 0; i < count; i++) {
        frequencies += !i || ranked[i].count != ranked[i - 1].count;
        if (frequencies > report->top)
            break;
        if (report->as_text) {
            buffer_add_byte(&output, '\n');
            escape_shown(&output, ranked[i].tag);
            buffer_add_string(&output, " : ");
            buffer_add_count(&output, ranked[i].count);
        } else {
            table_count(&report->table, sample->seen);
            table_name(&report->table, ranked[i].tag);
            table_count(&report->table, ranked[i].count);
        }
    }
    buffer_add_string(&output, report->as_text ? "\n\n" : "");
    output_flush_if_large();
}
