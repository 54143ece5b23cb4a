#include "tags.h"

#include "base/batch.h"
#include "base/escape.h"
#include "base/output.h"
#include "text/json.h"

#include <limits.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

/* Takes one character off the text. A byte that is not UTF-8 reads as a space. */
static wint_t take_character(struct slice *text)
{
    wchar_t character = (unsigned char)text->data[0];
    size_t size =
        character < 0x80 ? 1 : mbrtowc(&character, text->data, text->size, &(mbstate_t){0});
    bool valid = size <= text->size;
    *text = slice_after(*text, valid ? size : 1);
    return valid ? (wint_t)character : L' ';
}

bool tags_add(struct buffer *tags, struct slice tag, bool fold_case)
{
    char folded[2 * NAME_LIMIT + MB_LEN_MAX];
    if (tag.size > NAME_LIMIT)
        return error_set("a tag is longer than the limit of %d bytes", NAME_LIMIT);
    if (!utf8_is_valid(tag.data, tag.size))
        return error_set("a tag is not UTF-8 text");
    size_t size = 0;
    for (struct slice rest = tag; fold_case && rest.size;)
        size += wcrtomb(folded + size, (wchar_t)towlower(take_character(&rest)), &(mbstate_t){0});
    if (tag.size)
        labels_add(tags, fold_case ? (struct slice){folded, size} : tag);
    return true;
}

/* Accents may be characters of their own, which take no width. */
static bool is_in_word(wint_t character)
{
    return iswalnum(character) || character == L'_' ||
           (character >= 0x300 && character < 0x2000 && wcwidth((wchar_t)character) == 0);
}

bool tags_add_hashtags(struct buffer *tags, struct slice text, bool fold_case)
{
    /* A mark inside a word, an address or an entity starts no tag. */
    for (wint_t before = L' '; text.size;) {
        wint_t character = take_character(&text);
        bool starts = character == L'#' && !is_in_word(before) && before != L'&' && before != L'/';
        before = character;
        if (!starts)
            continue;
        const char *start = text.data;
        for (struct slice rest = text; rest.size && is_in_word(take_character(&rest));)
            text = rest;
        if (!tags_add(tags, slice_between(start, text.data), fold_case))
            return false;
    }
    return true;
}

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
    struct names names = {0};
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

void tags_start_report(struct tag_report *report)
{
    report->sheet.out = &output;
    sheet_add_column(&report->sheet, "posts");
    sheet_add_column(&report->sheet, "tag");
    sheet_add_column(&report->sheet, "count");
    if (!report->as_text)
        sheet_header(&report->sheet);
}

void tags_report(struct tag_report *report, const struct sample *sample)
{
    /* The ranking stands until the reservoir takes another post, which soon becomes rare. */
    static struct tag_count *ranked;
    static size_t count;
    static uint64_t ranked_at = UINT64_MAX;
    if (ranked_at != sample->reservoir.next) {
        memory_free(ranked);
        ranked = NULL;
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
            sheet_count(&report->sheet, sample->seen);
            sheet_name(&report->sheet, ranked[i].tag);
            sheet_count(&report->sheet, ranked[i].count);
        }
    }
    buffer_add_string(&output, report->as_text ? "\n\n" : "");
    output_flush_if_large();
}
