/* Turns a whole source into an export on standard output. */
#pragma once

#include "wire/export/write.h"

/* The settings' window only says how late a row may be: each slide is held on its own. */
[[nodiscard]] bool export_run(const struct window_settings *settings,
                              const struct export_header *header, struct source *source);
