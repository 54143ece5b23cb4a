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

struct audience audience_expect(const struct segment *segment, unsigned readers)
{
    struct stat status;
    bool piped = fstat(STDOUT_FILENO, &status) == 0 &&
                 (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
    return (struct audience){segment, piped ? readers : 0, NEVER};
}

static void review_expectation(struct audience *audience)
{
    unsigned came = 0;
    for (int seat = 0; seat < SEGMENT_SEATS; seat++)
        came += segment_header(audience->segment)->needs[seat] != 0;
    if (audience->grace_ends == NEVER && !output_is_unread())
        audience->grace_ends = clock_steady() + grace;
    if (came >= audience->expected || clock_steady() > audience->grace_ends)
        audience->expected = 0;
}

/* The first snapshot that someone may still read, or UINT64_MAX. */
static uint64_t first_needed(struct audience *audience)
{
    if (audience->expected)
        review_expectation(audience);
    uint64_t first = audience->expected ? 0 : UINT64_MAX;
    for (int seat = 0; seat < SEGMENT_SEATS; seat++) {
        uint64_t need = segment_header(audience->segment)->needs[seat];
        if (need && need < first &&
            segment_is_locked(audience->segment, SEGMENT_FIRST_SEAT_BYTE + seat, 1))
            first = need;
    }
    return first;
}

bool audience_wait(struct audience *audience, uint64_t number, int64_t deadline)
{
    struct segment_header *header = segment_header(audience->segment);
    output_flush();
    for (int64_t sleep = shortest_sleep;; sleep = sleep < longest_sleep ? 2 * sleep : sleep) {
        uint32_t wakes = header->wakes;
        header->wake_at = number;
        bool passed = first_needed(audience) >= number;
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

void audience_gather(struct audience *audience)
{
    if (audience->expected)
        audience_wait(audience, 1, NEVER);
}
