/* The survey on one screen, for people. */
#pragma once

#include "survey.h"

struct screen_setting {
    char **files;
    const char *command; /* that the advice adds its options to */
    bool has_dates;
};

void screen_write(struct buffer *out, struct survey *survey, const struct screen_setting *setting);
