#include "listing.h"

#include "base/io/output.h"
#include "base/program.h"
#include "text/read/key_table.h"
#include "text/read/record_keys.h"

#include <math.h>

constexpr int NUMBER_WIDTH = 12;

/* Sums of fractions carry dust in their last digits. */
static void add_amount(struct buffer *out, double amount)
{
    if (amount == floor(amount) && amount < 0x1p63)
        buffer_add_count(out, (uint64_t)fmax(amount, 0));
    else
        buffer_printf(out, "%.12g", fmax(amount, 0));
}

static void add_amounts(struct table *table, double count, double error)
{
    add_amount(table_cell(table, (struct table_column){"count", .width = NUMBER_WIDTH}), count);
    add_amount(table_cell(table, (struct table_column){"error", .width = NUMBER_WIDTH / 2}), error);
}

/* For people the key comes last, where its length upsets nothing. */
static void write_row(struct listing *listing, const struct tally *tally, struct slice text,
                      double count, double error)
{
    static struct buffer cut;
    struct table *table = &listing->table;
    if (listing->clock != STREAM_UNTIMED)
        buffer_add_seconds(table_cell(table, (struct table_column){"seconds", .width = 8}),
                           listing->elapsed);
    if (listing->clock == STREAM_CALENDAR)
        table_date(table, "time", listing->time);
    if (table->style == TABLE_ALIGNED)
        add_amounts(table, count, error);
    struct slice group =
        text.size && tally->group_parts ? labels_get(text.data, 0) : (struct slice){text.data};
    key_table_add(table, "group", group, tally->group_parts, false);
    text = slice_between(slice_end(group), slice_end(text));
    if (text.size >= KEY_TEXT_LIMIT) {
        for (text.size = KEY_TEXT_LIMIT - 1; text.size && (text.data[text.size] & 0xC0) == 0x80;)
            text.size--;
        cut.size = 0;
        buffer_add_slice(&cut, text);
        buffer_add_string(&cut, "…");
        text = buffer_slice(&cut);
    }
    key_table_add(table, "key", text, tally->key_parts, false);
    if (table->style != TABLE_ALIGNED)
        add_amounts(table, count, error);
    table_end_row(table);
    output_flush_if_large();
}

static void write_ranking(struct listing *listing, const struct tally *tally,
                          const top_keys_ranking *ranking)
{
    for (size_t i = 0; i < ranking->count; i++)
        write_row(listing, tally, top_keys_text(&tally->keys, ranking->items[i]),
                  ranking->items[i]->count, top_keys_error(&tally->keys, ranking->items[i]));
}

static int by_group(const void *left, const void *right, void *table)
{
    return slice_compare(
        labels_get(top_keys_text(table, *(const struct top_key *const *)left).data, 0),
        labels_get(top_keys_text(table, *(const struct top_key *const *)right).data, 0));
}

static void write_groups(struct listing *listing, const struct tally *tally, top_keys_ranking *all)
{
    void *table = (void *)&tally->keys;
    all->count = 0;
    ARRAY_EACH (key, &tally->keys.keys)
        if (key->parts)
            array_add(all, key);
    if (all->count > 1)
        qsort_r((void *)all->items, all->count, sizeof(const struct top_key *), by_group, table);
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        while (end < all->count &&
               !by_group((const void *)&all->items[first], (const void *)&all->items[end], table))
            end++;
        top_keys_ranking group = {all->items + first, end - first};
        top_keys_rank(table, &group, listing->length);
        write_ranking(listing, tally, &group);
    }
}

static void write_doubt(struct listing *listing, const struct top_keys *table)
{
    constexpr double dust = 1e-9;
    bool is_for_people = listing->table.style == TABLE_ALIGNED;
    if (table->floor < dust) {
        buffer_add_string(&output, is_for_people ? "These counts are exact.\n" : "");
    } else if (is_for_people || table->floor > 2 * listing->floor_named) {
        listing->floor_named = table->floor;
        error_record("there are more keys than --capacity, so one with a count of up to %.15g may "
                     "be missing",
                     ceil(table->floor));
        if (is_for_people)
            buffer_printf(&output, "Not exact: %s.\n", error_message());
        else
            program_warn("%s", error_message());
    }
}

void listing_write(struct listing *listing, const struct tally *tally)
{
    static top_keys_ranking ranking;
    if ((!listing->has_begun || listing->table.style == TABLE_ALIGNED) &&
        table_begin_heading(&listing->table))
        write_row(listing, tally, slice_of(""), 0, 0);
    listing->has_begun = true;
    if (tally->group_parts) {
        write_groups(listing, tally, &ranking);
    } else {
        top_keys_rank_all(&tally->keys, &ranking, listing->length);
        write_ranking(listing, tally, &ranking);
    }
    write_doubt(listing, &tally->keys);
}
