/* What every program does alike: its name, its messages and its exit statuses. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define PROGRAM_VERSION "0.2.0"

constexpr int EXIT_MISUSE = 2;

/* With CMS_QUIET_ECHO set, a stage whose input stops short says nothing, and ends with this. */
constexpr int EXIT_ECHO = 3;

/* Call first. A closed pipe then shows as EPIPE, so that clean-up still runs. `salvage` is called
 * before the message of a failure. */
void program_start(const char *name, void (*salvage)(void));

/* When that was, on the steady clock. */
int64_t program_started(void);

const char *program_name(void);

/* For a program whose status 1 means "no". */
void program_set_failure_status(int status);

/* Prints "name: message" on stderr, with control bytes escaped. */
void program_warn(const char *format, ...) PRINTF_LIKE(1);

/* Prints the message and exits with status 1, or the one set. */
[[noreturn]] void program_fail(const char *format, ...) PRINTF_LIKE(1);

/* Prints the message and exits with status 2. */
[[noreturn]] void program_misuse(const char *format, ...) PRINTF_LIKE(1);

/* Fails with error_message() unless `succeeded`. */
static inline void program_check(bool succeeded)
{
    if (!succeeded)
        program_fail("%s", error_message());
}

/* For a loop over a stream: false at its end, and fails if it does. */
static inline bool program_goes_on(enum step step)
{
    program_check(step != STEP_FAILED);
    return step != STEP_END;
}
