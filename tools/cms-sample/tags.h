/* A post's tags, kept as strings one after another as by labels_add, and the commonest in a sample.
 * Letters are Unicode's, so LC_CTYPE must be a UTF-8 locale. */
#pragma once

#include "base/sheet.h"
#include "sample.h"

/* Appends a tag unless it is empty. Fails if it is not UTF-8 or is too long. */
bool tags_add(struct buffer *tags, struct slice tag, bool fold_case);

/* Appends each #word of the text, without its mark. */
bool tags_add_hashtags(struct buffer *tags, struct slice text, bool fold_case);

struct tag_report {
    uint64_t top;
    bool as_text;
    struct sheet sheet;
};

void tags_start_report(struct tag_report *report);

/* Reports the tags that have the `top` highest counts, by count and then by code point. */
void tags_report(struct tag_report *report, const struct sample *sample);
