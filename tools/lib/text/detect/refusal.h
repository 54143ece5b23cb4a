/* Says why a file has no layout, and which options would settle it. Each leaves error_message(). */
#pragma once

#include "text/detect/layout_score.h"

void refusal_for_field(struct slice name, const struct names *names);

void refusal_for_role(const struct read_options *reading, enum role role,
                      const struct names *names);

/* Nothing fits the lines, of which `first` is one. */
void refusal_for_lines(const struct layout_scores *scores, struct slice first);

/* For lines that are taken whole: whether they are the pieces of JSON that is not one value a line,
 * which it then records. `is_all` says that no more lines follow. */
bool refusal_for_pieces_of_json(const struct line_run *lines, bool is_all);

/* For JSON that is asked for as if it were prose. */
void refusal_for_text(const struct names *names);
