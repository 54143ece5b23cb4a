#include "base/io/input.h"

#include "base/clock.h"
#include "base/io/interrupt.h"
#include "base/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Small enough that the bytes are still in the L2 cache when they are parsed. */
constexpr int READ_SIZE = 1 << 17;

/* A busy writer of small pieces, such as nc, is given this long to get ahead. Being woken for each
 * piece would cost both sides more than the piece does. */
static const struct timespec head_start = {.tv_nsec = 200000};
constexpr int LEAST_PIECE = 1 << 13;
constexpr int MOST_PIECE = 3 << 14;

bool input_open(struct input *input, const char *path)
{
    bool standard = !path || strcmp(path, "-") == 0;
    *input = (struct input){
        .name = standard ? "stdin" : path,
        .descriptor = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
    };
    struct stat status;
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0)
        return error_set("%s: %s", input->name, strerror(errno));
    input->is_file = S_ISREG(status.st_mode);
    input->file_size = input->is_file ? (uint64_t)status.st_size : 0;
    pipe_enlarge(input->descriptor);
    memset(buffer_reserve(&input->bytes, READ_SLACK), 0, (size_t)2 * READ_SLACK);
    input->start = input->bytes.size = READ_SLACK;
    return true;
}

char **input_paths(char **operands)
{
    static char *standard_input[] = {"-", nullptr};
    return *operands ? operands : standard_input;
}

void input_close(struct input *input)
{
    if (input->descriptor > STDIN_FILENO)
        close(input->descriptor);
    buffer_free(&input->bytes);
    input->descriptor = -1;
}

/* A line that was only partly read is not a line. */
static enum step end_early(struct input *input)
{
    while (input->bytes.size > input->start && input->bytes.data[input->bytes.size - 1] != '\n')
        input->bytes.size--;
    input->ended = true;
    return STEP_END;
}

enum step input_fill(struct input *input, int64_t deadline)
{
    if (input->ended)
        return STEP_END;
    size_t wanted = READ_SIZE;
    if (!input->pause_at)
        output_flush();
    else if (input->pause_at - input->bytes_read < wanted)
        wanted = input->pause_at - input->bytes_read;
    if (!wanted)
        return STEP_IDLE;
    if (input->start > READ_SLACK) {
        struct slice unread = input_unread(input);
        memmove(input->bytes.data + READ_SLACK, unread.data, unread.size);
        input->start = READ_SLACK;
        input->bytes.size = READ_SLACK + unread.size;
    }
    if (input->in_pieces && deadline)
        nanosleep(&head_start, nullptr);
    char *room = buffer_reserve(&input->bytes, READ_SIZE);
    ssize_t size;
    do {
        if (!input->is_file)
            interrupt_arm();
        if (!input->is_file && !interrupt_signal() && !output_wait_for(input->descriptor, deadline))
            return STEP_IDLE;
        if (interrupt_signal())
            return end_early(input);
        size = read(input->descriptor, room, wanted);
    } while (size < 0 && (errno == EINTR || errno == EAGAIN));
    if (size < 0) {
        error_record("%s: %s", input->name, strerror(errno));
        return STEP_FAILED;
    }
    memset(room + size, 0, READ_SLACK);
    input->bytes.size += (size_t)size;
    input->bytes_read += (size_t)size;
    if (size == 0 && input->pause_at) {
        error_record("%s: it shrank while it was being read", input->name);
        return STEP_FAILED;
    }
    input->ended = size == 0;
    input->in_pieces = !input->is_file && size >= LEAST_PIECE && size <= MOST_PIECE;
    return input->ended ? STEP_END : STEP_READY;
}

bool input_seek(struct input *input, uint64_t offset)
{
    input->bytes_read = offset;
    return lseek(input->descriptor, (off_t)offset, SEEK_SET) >= 0 ||
           error_set("%s: %s", input->name, strerror(errno));
}

enum step input_require(struct input *input, size_t size)
{
    enum step step = STEP_READY;
    while (step == STEP_READY && input_unread(input).size < size)
        step = input_fill(input, NEVER);
    return step;
}

enum step input_line(struct input *input, size_t limit, struct slice *line)
{
    for (size_t searched = 0;;) {
        struct slice unread = input_unread(input);
        const char *newline = memchr(unread.data + searched, '\n', unread.size - searched);
        if (newline) {
            *line = slice_between(unread.data, newline);
            input_consume(input, line->size + 1);
            return STEP_READY;
        }
        if (unread.size > limit) {
            error_record("%s: a line is longer than the limit of %zu MiB", input->name,
                         limit >> 20);
            return STEP_FAILED;
        }
        searched = unread.size;
        enum step step = input_fill(input, NEVER);
        if (step != STEP_READY)
            return step;
    }
}
