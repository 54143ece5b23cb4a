#include "base/io/output.h"

#include "base/clock.h"
#include "base/io/interrupt.h"
#include "base/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct buffer output;

bool write_fully(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

void pipe_enlarge(int descriptor)
{
    fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);
}

static int64_t time_writing;

static bool write_gathered(void)
{
    size_t size = output.size;
    if (!size)
        return true;
    output.size = 0;
    time_writing -= clock_steady();
    bool written = write_fully(STDOUT_FILENO, output.data, size);
    int cause = errno;
    time_writing += clock_steady();
    errno = cause;
    return written;
}

int64_t output_unhindered_clock(void)
{
    return clock_steady() - time_writing;
}

[[noreturn]] static void end_after_failure(void)
{
    if (errno == EPIPE || errno == ECONNRESET)
        exit(EXIT_SUCCESS);
    program_fail("cannot write the output: %s", strerror(errno));
}

void output_flush(void)
{
    if (!write_gathered())
        end_after_failure();
}

void output_salvage(void)
{
    write_gathered();
}

int output_close(void)
{
    output_flush();
    if (close(STDOUT_FILENO) != 0)
        end_after_failure();
    return interrupt_signal() ? 128 + interrupt_signal() : EXIT_SUCCESS;
}

bool output_has_room(void)
{
    return poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, 0) > 0;
}

bool output_is_unread(void)
{
    int unread = 0;
    return ioctl(STDOUT_FILENO, FIONREAD, &unread) == 0 && unread > 0;
}

/* The last of those watched is stdout. */
static bool wait_on(struct pollfd *watched, size_t count, int64_t deadline)
{
    int ready;
    do {
        int64_t left = deadline == NEVER ? 0 : deadline - clock_steady();
        struct timespec timeout = clock_timespec(left > 0 ? left : 0);
        ready = interrupt_poll(watched, count, deadline == NEVER ? nullptr : &timeout);
    } while (ready < 0 && errno == EINTR && !interrupt_signal());
    if (watched[count - 1].revents) {
        errno = watched[count - 1].revents & POLLNVAL ? EBADF : EPIPE;
        end_after_failure();
    }
    return ready != 0;
}

bool output_wait_for(int descriptor, int64_t deadline)
{
    return wait_on((struct pollfd[]){{descriptor, POLLIN}, {STDOUT_FILENO}}, 2, deadline);
}

void output_wait_for_any(const int *descriptors, size_t count, int64_t deadline)
{
    struct pollfd *watched = memory_zeroed(count + 1, sizeof *watched);
    for (size_t i = 0; i < count; i++)
        watched[i] = (struct pollfd){descriptors[i], POLLIN};
    watched[count].fd = STDOUT_FILENO;
    wait_on(watched, count + 1, deadline);
    memory_free(watched);
}
