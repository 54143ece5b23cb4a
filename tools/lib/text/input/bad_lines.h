/* The count of lines that were skipped, of which the first few are shown. A zeroed one is empty. */
#pragma once

#include <stdint.h>

constexpr int BAD_LINES_SHOWN = 5;

struct bad_lines {
    uint64_t count;
    bool deferred; /* the numbers are not final, so the first few are kept instead of shown */
    struct {
        uint64_t number;
        char reason[256];
    } first[BAD_LINES_SHOWN];
};

void bad_lines_add(struct bad_lines *bad_lines, const char *file, uint64_t number,
                   const char *reason);

/* Adds those of `later`, which was deferred and began after `lines_before` lines. */
void bad_lines_absorb(struct bad_lines *bad_lines, const struct bad_lines *later, const char *file,
                      uint64_t lines_before);

/* Prints the total, if there were any. */
void bad_lines_report(const struct bad_lines *bad_lines);
