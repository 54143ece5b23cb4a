#include "base/io/interrupt.h"

#include "base/slice.h"

#include <errno.h>
#include <signal.h>

static bool allowed, armed;
static volatile sig_atomic_t received;

static void note_signal(int signal_number)
{
    received = signal_number;
    signal(signal_number, SIG_DFL); /* a second one ends the program at once */
}

void interrupt_allow(void)
{
    allowed = true;
}

void interrupt_arm(void)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; allowed && i < countof(signals); i++)
        if (signal(signals[i], note_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    armed |= allowed;
    allowed = false;
}

/* Signals are held until the wait begins, or one that came just before it would not end it. */
int interrupt_poll(struct pollfd *watched, size_t count, const struct timespec *timeout)
{
    if (!armed)
        return ppoll(watched, count, timeout, nullptr);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    errno = EINTR;
    int ready = received ? -1 : ppoll(watched, count, timeout, &before);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return ready;
}

int interrupt_signal(void)
{
    return received;
}
