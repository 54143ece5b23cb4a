#include "reader_seats.h"

#include "base/clock.h"
#include "base/io/output.h"

#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

constexpr int64_t grace = 1500 * MILLISECOND;

/* Readers need not wake us, and dead ones cannot, so sleeps are short at first and never long. */
constexpr int64_t shortest_sleep = MILLISECOND / 2;
constexpr int64_t longest_sleep = 50 * MILLISECOND;

struct reader_seats reader_seats_expect(const struct segment *segment, unsigned readers)
{
    struct stat status;
    bool piped = fstat(STDOUT_FILENO, &status) == 0 &&
                 (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
    return (struct reader_seats){segment, piped ? readers : 0, NEVER};
}

static void review_expectation(struct reader_seats *seats)
{
    unsigned came = 0;
    for (int seat = 0; seat < SEGMENT_SEATS; seat++)
        came += segment_header(seats->segment)->needs[seat] != 0;
    if (seats->grace_ends == NEVER && !output_is_unread())
        seats->grace_ends = clock_steady() + grace;
    if (came >= seats->expected || clock_steady() > seats->grace_ends)
        seats->expected = 0;
}

/* The first snapshot that someone may still read, or UINT64_MAX. */
static uint64_t first_needed(struct reader_seats *seats)
{
    if (seats->expected)
        review_expectation(seats);
    uint64_t first = seats->expected ? 0 : UINT64_MAX;
    for (int seat = 0; seat < SEGMENT_SEATS; seat++) {
        uint64_t need = segment_header(seats->segment)->needs[seat];
        if (need && need < first &&
            segment_is_locked(seats->segment, SEGMENT_FIRST_SEAT_BYTE + seat, 1))
            first = need;
    }
    return first;
}

bool reader_seats_wait(struct reader_seats *seats, uint64_t number, int64_t deadline)
{
    struct segment_header *header = segment_header(seats->segment);
    output_flush();
    for (int64_t sleep = shortest_sleep;; sleep = sleep < longest_sleep ? 2 * sleep : sleep) {
        uint32_t wakes = header->wakes;
        header->wake_at = number;
        bool passed = first_needed(seats) >= number;
        int64_t left = deadline - clock_steady();
        if (passed || left <= 0) {
            header->wake_at = 0;
            return passed;
        }
        struct timespec timeout = clock_timespec(left < sleep ? left : sleep);
        if (syscall(SYS_futex, &header->wakes, FUTEX_WAIT, wakes, &timeout, nullptr, 0) != 0)
            output_wait_for(-1, 0);
    }
}

void reader_seats_gather(struct reader_seats *seats)
{
    if (seats->expected)
        reader_seats_wait(seats, 1, NEVER);
}
