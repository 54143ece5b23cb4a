#include "text/input/bad_lines.h"

#include "base/program.h"

#include <inttypes.h>
#include <stdio.h>

void bad_lines_add(struct bad_lines *bad_lines, const char *file, uint64_t number,
                   const char *reason)
{
    uint64_t earlier = bad_lines->count++;
    if (earlier >= BAD_LINES_SHOWN)
        return;
    bad_lines->first[earlier].number = number;
    snprintf(bad_lines->first[earlier].reason, sizeof bad_lines->first->reason, "%s", reason);
    if (!bad_lines->deferred)
        program_warn("%s: line %" PRIu64 ": %s; skipped", file, number, reason);
}

void bad_lines_absorb(struct bad_lines *bad_lines, const struct bad_lines *later, const char *file,
                      uint64_t lines_before)
{
    uint64_t total = bad_lines->count + later->count;
    for (uint64_t i = 0; i < later->count && i < BAD_LINES_SHOWN; i++)
        bad_lines_add(bad_lines, file, lines_before + later->first[i].number,
                      later->first[i].reason);
    bad_lines->count = total;
}

void bad_lines_report(const struct bad_lines *bad_lines)
{
    if (bad_lines->count)
        program_warn("skipped %" PRIu64 " bad line%s in all", bad_lines->count,
                     bad_lines->count == 1 ? "" : "s");
}
