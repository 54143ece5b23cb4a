/* The columns that the tools which count keys have in common. */
#pragma once

#include "base/io/table.h"

/* A text that `count` fields made, in as many columns: name, name2 and so on. With `as_words` they
 * are escaped as by table_name, and otherwise as by table_text. */
void key_table_add(struct table *table, const char *name, struct slice text, size_t count,
                   bool as_words);
