/* An endless stream ends with a signal. For programs whose result comes at the end, that counts as
 * the end of the input. */
#pragma once

#include <poll.h>
#include <stddef.h>

/* From the first wait for a live input, SIGINT, SIGTERM and SIGHUP end that input. */
void interrupt_allow(void);

/* Called before such a wait. */
void interrupt_arm(void);

/* As ppoll, but it also fails with EINTR if such a signal has come already. */
int interrupt_poll(struct pollfd *watched, size_t count, const struct timespec *timeout);

/* The signal that came, or 0. */
int interrupt_signal(void);
