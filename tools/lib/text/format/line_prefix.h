/* What syslog, a container runtime or docker compose writes before a program's own line. */
#pragma once

#include "text/scan/pattern.h"

/* Call it before any thread but the first uses the function below. */
void line_prefix_prepare(bool for_many_lines);

/* The line without its prefix, if it has one. *container is its name for docker compose, and
 * otherwise has null data. */
struct slice line_prefix_strip(struct matcher *matcher, struct slice line, struct slice *container);
