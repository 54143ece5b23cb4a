/* What syslog, a container runtime or docker compose writes before a program's own line. */
#pragma once

#include "text/scan/pattern.h"

/* Call it before any thread but the first uses the functions below. */
void line_prefix_prepare(bool for_many_lines);

/* The line without its prefix, if it has one. *container is its name for docker compose or kubectl,
 * and otherwise has null data. */
struct slice line_prefix_strip(struct matcher *matcher, struct slice line, struct slice *container);

/* The time at the start of a line that has been stripped before. Its data is null if there is none.
 */
struct slice line_prefix_time(struct matcher *matcher, struct slice line);
