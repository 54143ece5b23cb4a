/* Finds fields by their places and their values, where the usual names leave them open. */
#pragma once

#include "text/detect/layout_score.h"

/* Returns a role that several fields could have, or ROLE_COUNT. */
enum role infer_fields(struct layout_scores *scores, struct layout *layout,
                       const struct names *names);
