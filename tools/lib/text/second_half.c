#include "text/second_half.h"

#include "base/clock.h"
#include "base/output.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_FILE_SIZE = 4 << 20, SEARCH_SIZE = 1 << 16 };

struct second_half {
    pthread_t thread;
    atomic_bool unwanted;
    bool succeeded;
    uint64_t start;
    struct layout layout; /* that was assumed */
    struct sorter *sorter;
    struct row_feed feed;
};

static void *read_half(void *context)
{
    struct second_half *half = context;
    enum step step = STEP_FAILED;
    while (!half->unwanted && (step = row_feed_next(&half->feed, NEVER)) == STEP_READY)
        if (!sorter_add(half->sorter, &half->feed.batch))
            return NULL;
    half->succeeded = step == STEP_IDLE && sorter_settle(half->sorter);
    return NULL;
}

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
    const char *newline = size > 0 ? memchr(bytes, '\n', (size_t)size) : NULL;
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

static void free_half(struct second_half *half)
{
    if (half->sorter)
        sorter_destroy(half->sorter);
    row_feed_close(&half->feed);
    memory_free(half);
}

struct second_half *second_half_start(struct row_feed *feed)
{
    struct input *input = &feed->reader.text.input;
    uint64_t middle = feed->reader.recording.present ? 0 : middle_of(input);
    struct input again;
    if (!middle || !reopen(&again, input, middle))
        return NULL;
    struct second_half *half = memory_zeroed(1, sizeof *half);
    half->start = middle;
    half->layout = feed->reader.detected.layout;
    half->sorter = sorter_create();
    row_feed_start_like(&half->feed, feed, &again);
    output_flush();
    if (pthread_create(&half->thread, NULL, read_half, half) != 0) {
        free_half(half);
        return NULL;
    }
    input->pause_at = middle;
    return half;
}

static bool guess_held(const struct second_half *half, const struct reader *first)
{
    const struct layout *layout = &first->detected.layout;
    return !first->trailer_lines && !input_unread(&first->text.input).size &&
           layout->column_count == half->layout.column_count &&
           memcmp(layout->columns, half->layout.columns, sizeof layout->columns) == 0;
}

static bool adopt(struct second_half *half, struct row_feed *feed, struct sorter *sorter)
{
    struct reader *reader = &feed->reader;
    const struct reader *helper = &half->feed.reader;
    const struct names *names = &half->feed.servers;
    uint32_t *numbers = memory_zeroed(names->count, sizeof *numbers);
    for (uint32_t i = 0; i < names->count; i++)
        numbers[i] = names_add(&feed->servers, names_get(names, i));
    struct sorter *later = half->sorter;
    half->sorter = NULL;

    bad_lines_absorb(&feed->bad_lines, &half->feed.bad_lines, reader->text.input.name,
                     reader->text.lines_before);
    feed->good_rows += half->feed.good_rows;
    feed->serverless_rows += half->feed.serverless_rows;
    reader->text.lines_before += helper->text.lines_before;
    reader->detected.layout = helper->detected.layout;
    reader->trailer_lines = helper->trailer_lines;
    const struct input *input = &helper->text.input;
    return sorter_absorb(sorter, later, numbers) &&
           input_seek(&reader->text.input, input->bytes_read - input_unread(input).size);
}

bool second_half_join(struct second_half *half, struct row_feed *feed, struct sorter *sorter)
{
    half->unwanted = !sorter || !guess_held(half, &feed->reader);
    pthread_join(half->thread, NULL);
    feed->reader.text.input.pause_at = 0;
    bool succeeded = half->unwanted || !half->succeeded || adopt(half, feed, sorter);
    free_half(half);
    return succeeded;
}
