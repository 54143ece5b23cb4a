#include "text/read/parallel_read.h"

#include "base/io/output.h"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int LEAST_FILE_SIZE = 4 << 20;
constexpr int SEARCH_SIZE = 1 << 16;

/* The offset of a line's start near the middle, or 0. */
static uint64_t middle_of(const struct input *input)
{
    cpu_set_t processors;
    if (!input->is_file || input->descriptor == STDIN_FILENO ||
        input->file_size < LEAST_FILE_SIZE || input->bytes_read >= input->file_size / 2 ||
        sched_getaffinity(0, sizeof processors, &processors) != 0 || CPU_COUNT(&processors) < 2)
        return 0;
    char bytes[SEARCH_SIZE];
    ssize_t size = pread(input->descriptor, bytes, sizeof bytes, (off_t)(input->file_size / 2));
    const char *newline = size > 0 ? memchr(bytes, '\n', (size_t)size) : nullptr;
    return newline ? input->file_size / 2 + (uint64_t)(newline - bytes) + 1 : 0;
}

/* The name may have been given to another file since, as when logs are rotated. */
static bool reopen(struct input *again, const struct input *input, uint64_t offset)
{
    struct stat first;
    struct stat second;
    if (!input_open(again, input->name))
        return false;
    again->pause_at = input->file_size;
    if (fstat(input->descriptor, &first) == 0 && fstat(again->descriptor, &second) == 0 &&
        first.st_ino == second.st_ino && input_seek(again, offset))
        return true;
    input_close(again);
    return false;
}

bool parallel_read_open(const struct record_reader *first, struct input *input)
{
    uint64_t middle = first->recording.present ? 0 : middle_of(&first->text.input);
    return middle && reopen(input, &first->text.input, middle);
}

static void *run_helper(void *context)
{
    struct parallel_read *half = context;
    do
        half->outcome = half->work(half->context);
    while (half->outcome == STEP_READY && !half->unwanted);
    return nullptr;
}

bool parallel_read_start(struct parallel_read *half)
{
    uint64_t middle = half->helper->text.input.bytes_read;
    half->assumed = half->first->detected.layout;
    output_flush();
    if (pthread_create(&half->thread, nullptr, run_helper, half) != 0)
        return false;
    half->first->text.input.pause_at = middle;
    return true;
}

static bool guess_held(const struct parallel_read *half)
{
    const struct layout *layout = &half->first->detected.layout;
    return !half->first->trailer_lines && !input_unread(&half->first->text.input).size &&
           layout->column_count == half->assumed.column_count &&
           memcmp(layout->columns, half->assumed.columns, sizeof layout->columns) == 0;
}

bool parallel_read_join(struct parallel_read *half, bool wanted)
{
    struct record_reader *first = half->first;
    const struct record_reader *helper = half->helper;
    const struct input *input = &helper->text.input;
    half->unwanted = !wanted || !guess_held(half);
    pthread_join(half->thread, nullptr);
    first->text.input.pause_at = 0;
    if (half->unwanted || half->outcome != STEP_IDLE ||
        !input_seek(&first->text.input, input->bytes_read - input_unread(input).size))
        return false;
    bad_lines_absorb(first->bad_lines, helper->bad_lines, first->text.input.name,
                     first->text.lines_before);
    first->text.lines_before += helper->text.lines_before;
    first->detected.layout = helper->detected.layout;
    first->trailer_lines = helper->trailer_lines;
    return true;
}
