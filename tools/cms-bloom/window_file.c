#include "window_file.h"

#include "base/io/output.h"
#include "base/io/replace.h"
#include "wire/frames.h"

#define MAGIC "\211CMSWIN1"

constexpr size_t BUCKETS_IN_FRAME = 1 << 12;
constexpr size_t CHECKS_SIZE = LAST_SEEN_CELLS * sizeof(uint32_t);
constexpr uint64_t MOST_BUCKETS = UINT64_C(1) << 37;

static size_t buckets_from(const struct last_seen *last_seen, size_t first)
{
    return last_seen->bucket_count - first < BUCKETS_IN_FRAME ? last_seen->bucket_count - first
                                                              : BUCKETS_IN_FRAME;
}

bool window_file_save(const char *path, const struct last_seen *last_seen, uint64_t seed)
{
    struct replacement file;
    if (!replace_begin(&file, path))
        return false;
    struct buffer out = {};
    buffer_add(&out, MAGIC, FRAMES_MAGIC_SIZE);
    size_t frame = frame_open(&out);
    const uint64_t numbers[] = {seed,
                                (uint64_t)last_seen->window,
                                last_seen->bucket_count,
                                last_seen->checks != nullptr,
                                (uint64_t)last_seen->front.time,
                                (uint64_t)last_seen->front.previous};
    for (size_t i = 0; i < countof(numbers); i++)
        frame_add_number(&out, numbers[i]);
    ARRAY_EACH (hash, &last_seen->waiting)
        frame_add_number(&out, *hash);
    frame_close(&out, frame);
    bool written = true;
    for (size_t first = 0; written && first < last_seen->bucket_count;
         first += BUCKETS_IN_FRAME, out.size = 0) {
        frame = frame_open(&out);
        buffer_add(&out, last_seen->buckets + first,
                   buckets_from(last_seen, first) * sizeof *last_seen->buckets);
        if (last_seen->checks)
            buffer_add(&out, last_seen->checks + first * LAST_SEEN_CELLS,
                       buckets_from(last_seen, first) * CHECKS_SIZE);
        frame_close(&out, frame);
        written = write_fully(file.descriptor, out.data, out.size);
    }
    buffer_free(&out);
    return replace_finish(&file, written, true);
}

static int64_t take_time(struct frame_cursor *cursor)
{
    int64_t time = (int64_t)frame_number(cursor, UINT64_MAX);
    cursor->failed |= time != INT64_MIN && (time < -TIME_LIMIT || time > TIME_LIMIT);
    return time;
}

static bool load(struct input *input, struct last_seen *last_seen, uint64_t *seed)
{
    struct frame_cursor cursor;
    if (!frames_require(input, MAGIC, "a filter with a window", &cursor))
        return false;
    *seed = frame_number(&cursor, UINT64_MAX);
    int64_t window = (int64_t)frame_number(&cursor, TIME_LIMIT);
    uint64_t count = frame_number(&cursor, MOST_BUCKETS);
    bool has_checks = frame_number(&cursor, 1);
    struct front front = FRONT_START;
    front.time = take_time(&cursor);
    front.previous = take_time(&cursor);
    if (cursor.failed || !window || !count || (cursor.rest.size && front.previous == INT64_MIN))
        return error_set("%s is damaged: its parameters are impossible", input->name);
    if (count > input->file_size / sizeof *last_seen->buckets)
        return error_set("%s is cut short", input->name);
    last_seen_start(last_seen, window, count, has_checks);
    last_seen->front = front;
    while (cursor.rest.size && !cursor.failed)
        array_add(&last_seen->waiting, frame_number(&cursor, UINT64_MAX));
    for (size_t first = 0; first < count; first += BUCKETS_IN_FRAME) {
        size_t size = buckets_from(last_seen, first) * sizeof *last_seen->buckets;
        if (!frames_require(input, nullptr, nullptr, &cursor))
            return false;
        if (cursor.rest.size != size + has_checks * buckets_from(last_seen, first) * CHECKS_SIZE)
            return error_set("%s is damaged: a frame has the wrong size", input->name);
        memcpy(last_seen->buckets + first, cursor.rest.data, size);
        if (has_checks)
            memcpy(last_seen->checks + first * LAST_SEEN_CELLS, cursor.rest.data + size,
                   cursor.rest.size - size);
    }
    return frames_require_end(input);
}

bool window_file_load(const char *path, struct last_seen *last_seen, uint64_t *seed)
{
    struct input input;
    bool loaded = input_open(&input, path) && load(&input, last_seen, seed);
    input_close(&input);
    return loaded;
}
