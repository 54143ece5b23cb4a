/* Where a log format's fields are among a line's words, learnt from a line that its expression has
 * matched. Lines with as many words are then split several times quicker.
 *
 * Only the words before the first quoted text, and those between that and the next, are looked at.
 */
#pragma once

#include "text/format/layout.h"

struct word_places {
    size_t counts[2]; /* of those two runs of words; the first is 0 until they are learnt */
    size_t anchor;    /* the time in brackets, which shows that no word has moved */
    uint64_t look;    /* of the first run, which shows that no word has changed its part */
    bool needs_second;
    struct word_place {
        int run, word; /* the first is -1 for a field that is not there */
        bool in_brackets, before_port;
    } places[FIELD_COUNT];
};

void word_places_learn(struct word_places *words, const struct layout *layout,
                       const struct scan_kernel *kernel, struct slice line,
                       const struct slice *fields);

/* False if the line is not like the one that was learnt from. */
bool word_places_split(const struct word_places *words, const struct layout *layout,
                       const struct scan_kernel *kernel, struct slice line, struct slice *fields);
