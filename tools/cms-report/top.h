/* The full-screen view. */
#pragma once

#include "schedule.h"

/* Shows the reports until the user quits. The screen is restored before it returns. */
[[nodiscard]] bool top_run(struct schedule *schedule, struct report *report);
