/* Similarity, server by server, as SVG. Servers are in the order of their groups, and the rest in
 * that of their strongest pairs. */
#pragma once

#include "wire/results_reader.h"

/* A map of the first servers by name, and if there are more, a map of them all. */
void heat_map_write(struct buffer *out, struct results_reader *pairs,
                    const struct findings *groups);
