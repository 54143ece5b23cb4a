#include "trends.h"

#include "base/io/escape.h"
#include "base/io/output.h"
#include "base/rows/batch.h"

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

/* The ranking stands until the reservoir takes another post, which soon becomes rare. Its tags
 * point into the sample. */
static ARRAY(struct tag_count) ranked;
static uint64_t ranked_at = UINT64_MAX;

static void rank_tags(const struct sample *sample)
{
    struct names names = {};
    ranked.count = 0;
    ranked_at = sample->reservoir.next;
    ARRAY_EACH (post, &sample->records) {
        for (const char *next = post->text; next < post->text + post->size;) {
            struct slice tag = labels_get(next, 0);
            uint32_t number = names_add(&names, tag);
            array_extend(&ranked, names.count);
            ranked.items[number] = (struct tag_count){tag, ranked.items[number].count + 1};
            next = slice_end(tag);
        }
    }
    names_free(&names);
    array_sort(&ranked, commonest_first);
}

static void write_row(struct table *table, uint64_t posts, const struct tag_count *tag)
{
    table_count(table, "posts", posts);
    table_name(table, "tag", tag->tag);
    table_count(table, "count", tag->count);
    table_end_row(table);
}

void trends_start(struct trends *report)
{
    report->table.out = &output;
    if (!report->as_text && table_begin_heading(&report->table))
        write_row(&report->table, 0, &(struct tag_count){});
}

void trends_report(struct trends *report, const struct sample *sample)
{
    if (ranked_at != sample->reservoir.next)
        rank_tags(sample);
    if (report->as_text) {
        buffer_add_string(&output, "The number of tweets with tags from the beginning: ");
        buffer_add_count(&output, sample->seen);
    }
    for (size_t i = 0, frequencies = 0; i < ranked.count; i++) {
        frequencies += !i || ranked.items[i].count != ranked.items[i - 1].count;
        if (frequencies > report->top)
            break;
        if (report->as_text) {
            buffer_add_byte(&output, '\n');
            escape_shown(&output, ranked.items[i].tag);
            buffer_add_string(&output, " : ");
            buffer_add_count(&output, ranked.items[i].count);
        } else {
            write_row(&report->table, sample->seen, &ranked.items[i]);
        }
    }
    buffer_add_string(&output, report->as_text ? "\n\n" : "");
    output_flush_if_large();
}
