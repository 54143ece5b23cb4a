/* Samples posts by their tags, or the records inside pages of JSON. */
#pragma once

#include "text/format/read_options.h"
#include "trends.h"

struct post_settings {
    struct read_options
        reading;      /* the client's role is the tags, or else the text with #words in it */
    const char *each; /* the path of the records in a page, or null */
    bool tagged, hashtags, fold_case;
    bool every_record;
    int64_t every; /* or 0 */
    double rate;   /* or 0 */
    struct trends report;
};

/* Makes the reports that fall due on the way, and the last. */
bool posts_sample(struct sample *sample, struct post_settings *settings, char **paths);
