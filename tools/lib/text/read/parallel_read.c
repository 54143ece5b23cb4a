#include "text/read/parallel_read.h"

#include "base/io/output.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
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

struct worker {
    enum step (*work)(void *job);
    void *job;
    atomic_bool unwanted;
    enum step outcome;
};

static void *run_worker(void *context)
{
    struct worker *worker = context;
    do
        worker->outcome = worker->work(worker->job);
    while (worker->outcome == STEP_READY && !worker->unwanted);
    return nullptr;
}

static bool guess_held(const struct record_reader *first, const struct layout *assumed)
{
    const struct layout *layout = &first->detected.layout;
    return !first->trailer_lines && !input_unread(&first->text.input).size &&
           layout->column_count == assumed->column_count &&
           memcmp(layout->columns, assumed->columns, sizeof layout->columns) == 0;
}

static bool go_on_after(struct record_reader *first, const struct record_reader *second)
{
    const struct input *input = &second->text.input;
    if (!input_seek(&first->text.input, input->bytes_read - input_unread(input).size))
        return false;
    bad_lines_absorb(&first->files.bad_lines, &second->files.bad_lines, first->text.input.name,
                     first->text.lines_before);
    first->text.lines_before += second->text.lines_before;
    first->detected.layout = second->detected.layout;
    first->files.replies += second->files.replies;
    first->files.keyless += second->files.keyless;
    first->files.asked.unseen &= second->files.asked.unseen;
    first->files.unchosen += second->files.unchosen;
    first->trailer_lines = second->trailer_lines;
    return true;
}

enum parallel_outcome parallel_read(struct read_half first, struct read_half second,
                                    enum step (*work)(void *job))
{
    struct input *input = &first.reader->text.input;
    struct input again;
    uint64_t middle =
        first.reader->recording.present || first.reader->text.has_sections ? 0 : middle_of(input);
    if (!middle || !reopen(&again, input, middle))
        return PARALLEL_FIRST_ONLY;
    record_reader_open_inside(second.reader, first.reader, &again);
    struct layout assumed = first.reader->detected.layout;
    struct worker own = {work, first.job};
    struct worker helper = {work, second.job};
    pthread_t thread;
    output_flush();
    if (pthread_create(&thread, nullptr, run_worker, &helper) != 0)
        return PARALLEL_FIRST_ONLY;
    input->pause_at = middle;
    run_worker(&own);
    helper.unwanted = own.outcome != STEP_IDLE || !guess_held(first.reader, &assumed);
    pthread_join(thread, nullptr);
    input->pause_at = 0;
    if (own.outcome != STEP_IDLE)
        return PARALLEL_FAILED;
    return !helper.unwanted && helper.outcome == STEP_IDLE &&
                   go_on_after(first.reader, second.reader)
               ? PARALLEL_BOTH
               : PARALLEL_FIRST_ONLY;
}
