#include "tags.h"

#include "base/rows/batch.h"
#include "text/scan/json.h"

#include <limits.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

/* Takes one character off the text. A byte that is not UTF-8 reads as a space. */
static wint_t take_character(struct slice *text)
{
    wchar_t character = (unsigned char)text->data[0];
    size_t size =
        character < 0x80 ? 1 : mbrtowc(&character, text->data, text->size, &(mbstate_t){});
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
        size += wcrtomb(folded + size, (wchar_t)towlower(take_character(&rest)), &(mbstate_t){});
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
