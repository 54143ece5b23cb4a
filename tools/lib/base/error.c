#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static thread_local char message[1024];
static thread_local bool is_echo;

void error_record(const char *format, ...)
{
    char next[sizeof message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next, sizeof next, format, arguments);
    va_end(arguments);
    memcpy(message, next, strlen(next) + 1);
    is_echo = false;
}

bool error_mark_echo(void)
{
    is_echo = true;
    return false;
}

bool error_is_echo(void)
{
    return is_echo;
}

bool error_unless_same(const char *parameter, double a, double b)
{
    return a == b || error_set("they differ in %s: %.15g and %.15g", parameter, a, b);
}

const char *error_message(void)
{
    return message;
}
