/* A run as one page of HTML that needs no network and no script. */
#pragma once

#include "../run/digest.h"

/* The result of cms-overview on the same input. */
struct whole_input {
    struct results_reader results;
    struct slide_line line;
};

[[nodiscard]] bool page_read_whole_input(struct whole_input *whole, const char *path);

/* With no `whole`, pairs and clients are shown as they were at their peaks. */
void page_write(struct buffer *out, struct digest *digest, struct whole_input *whole);
