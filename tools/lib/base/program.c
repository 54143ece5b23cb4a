#include "base/program.h"

#include "base/clock.h"
#include "base/visible.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char *own_name = "cms";

static int failure_status = EXIT_FAILURE;

static void (*before_failure)(void);
static int64_t started;

void program_start(const char *name, void (*salvage)(void))
{
    before_failure = salvage;
    started = clock_steady();
    own_name = name;
    signal(SIGPIPE, SIG_IGN);
}

void program_set_failure_status(int status)
{
    failure_status = status;
}

int64_t program_started(void)
{
    return started;
}

const char *program_name(void)
{
    return own_name;
}

/* Allocates nothing, because it also reports that memory has run out. */
static void print_message(const char *format, va_list arguments)
{
    char message[2048];
    char shown[ESCAPE_GROWTH * sizeof message];
    vsnprintf(message, sizeof message, format, arguments);
    size_t size = visible_copy(slice_of(message), shown);
    fprintf(stderr, "%s: %.*s\n", own_name, (int)size, shown);
}

void program_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

void program_fail(const char *format, ...)
{
    if (before_failure)
        before_failure();
    if (error_is_echo() && getenv("CMS_QUIET_ECHO"))
        exit(EXIT_ECHO);
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    exit(failure_status);
}

void program_misuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    exit(EXIT_MISUSE);
}
