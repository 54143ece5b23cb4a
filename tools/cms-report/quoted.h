/* Double-quoted strings as Prometheus and Graphviz both read them. */
#pragma once

#include "base/containers/buffer.h"

/* Control characters show as \xNN. With `for_graphviz`, & is escaped too, since labels may hold
 * entities. */
void quoted_add(struct buffer *out, struct slice text, bool for_graphviz);
