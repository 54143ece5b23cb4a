#include "trends.h"

#include "base/io/escape.h"
#include "base/io/output.h"
#include "base/rows/batch.h"
#include "sketch/sets/top_keys.h"

/* The ranking stands until the reservoir takes another post, which soon becomes rare. */
static struct top_keys tags = {SIZE_MAX};
static top_keys_ranking ranked;
static uint64_t ranked_at = UINT64_MAX;

static void rank_tags(const struct sample *sample)
{
    top_keys_free(&tags);
    ranked_at = sample->reservoir.next;
    ARRAY_EACH (post, &sample->records) {
        for (const char *next = post->text; next < post->text + post->size;) {
            struct slice tag = labels_get(next, 0);
            top_keys_put(&tags, (struct top_key){hash_bytes(tag, 0), 1}, tag);
            next = slice_end(tag);
        }
    }
    top_keys_rank_all(&tags, &ranked, SIZE_MAX);
}

static void write_row(struct table *table, uint64_t posts, struct slice tag, uint64_t count)
{
    table_count(table, "posts", posts);
    table_name(table, "tag", tag);
    table_count(table, "count", count);
    table_end_row(table);
}

void trends_start(struct trends *report)
{
    report->table.out = &output;
    if (!report->as_text && table_begin_heading(&report->table))
        write_row(&report->table, 0, slice_of(""), 0);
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
        frequencies += !i || ranked.items[i]->count != ranked.items[i - 1]->count;
        struct slice tag = top_keys_text(&tags, ranked.items[i]);
        uint64_t count = (uint64_t)ranked.items[i]->count;
        if (frequencies > report->top)
            break;
        if (report->as_text) {
            buffer_add_byte(&output, '\n');
            escape_shown(&output, tag);
            buffer_add_string(&output, " : ");
            buffer_add_count(&output, count);
        } else {
            write_row(&report->table, sample->seen, tag, count);
        }
    }
    buffer_add_string(&output, report->as_text ? "\n\n" : "");
    output_flush_if_large();
}
