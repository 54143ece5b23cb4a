/* The commonest tags in a sample of posts. */
#pragma once

#include "base/io/table.h"
#include "sample.h"

struct trends {
    uint64_t top;
    bool as_text;
    struct table table;
};

void trends_start(struct trends *report);

/* Reports the tags that have the `top` highest counts, by count and then by code point. */
void trends_report(struct trends *report, const struct sample *sample);
