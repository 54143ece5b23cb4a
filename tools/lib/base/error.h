/* How library code reports a failure: it records a sentence and returns false.
 * The program decides whether and how to print it. */
#pragma once

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* What came of asking a stream for its next piece. */
enum step {
    STEP_READY,
    STEP_IDLE, /* the deadline passed first */
    STEP_END,
    STEP_FAILED, /* see error_message() */
};

/* Records the message. Its arguments may include error_message(). */
void error_record(const char *format, ...) PRINTF_LIKE(1);

/* Records the message and is false, for `return error_set(...)`. */
#define error_set(...) (error_record(__VA_ARGS__), false)

/* The same for an input that stopped short, which may only echo a failure of the stage before. */
#define error_set_echo(...) (error_record(__VA_ARGS__), error_mark_echo())
bool error_mark_echo(void);
bool error_is_echo(void);

/* Whether two things agree in a parameter. If not, records which it is and both values. */
[[nodiscard]] bool error_unless_same(const char *parameter, double a, double b);

/* This thread's latest message. */
const char *error_message(void);
