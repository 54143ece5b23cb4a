/* The graph of listed pairs for Graphviz, with a box around each group. */
#pragma once

#include "digest.h"

void dot_write(struct buffer *out, struct digest *digest);
