#include "base/interrupt.h"

#include "base/slice.h"

#include <signal.h>

static bool allowed;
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
    for (size_t i = 0; allowed && i < COUNT_OF(signals); i++)
        if (signal(signals[i], note_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    allowed = false;
}

int interrupt_signal(void)
{
    return received;
}
