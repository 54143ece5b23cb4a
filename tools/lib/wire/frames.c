#include "wire/frames.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/program.h"

size_t frame_open(struct buffer *out)
{
    buffer_add(out, &(uint32_t){}, sizeof(uint32_t));
    return out->size;
}

void frame_close(struct buffer *out, size_t start)
{
    struct slice body = slice_after(buffer_slice(out), start);
    if (body.size > FRAME_LIMIT)
        program_fail(
            "a frame is over the limit of 1 GiB: lower --hold, raise --epsilon or shorten --slide");
    memcpy(out->data + start - sizeof(uint32_t), &(uint32_t){(uint32_t)body.size},
           sizeof(uint32_t));
    buffer_add(out, &(uint64_t){hash_bytes(body, 0)}, sizeof(uint64_t));
}

void frame_add_number(struct buffer *out, uint64_t number)
{
    unsigned char *next = (unsigned char *)buffer_reserve(out, 10);
    for (; number >= 0x80; number >>= 7)
        *next++ = (unsigned char)(number | 0x80);
    *next++ = (unsigned char)number;
    out->size = (size_t)((char *)next - out->data);
}

void frame_add_text(struct buffer *out, struct slice text)
{
    frame_add_number(out, text.size);
    buffer_add_slice(out, text);
}

bool frames_check_magic(struct slice bytes, const char magic[FRAMES_MAGIC_SIZE], const char *name,
                        const char *what)
{
    constexpr int VERSION_AT = FRAMES_MAGIC_SIZE - 1;
    if (memcmp(bytes.data, magic, bytes.size < VERSION_AT ? bytes.size : VERSION_AT) != 0)
        return error_set("%s is not %s", name, what);
    return bytes.size <= VERSION_AT ||
           (bytes.data[VERSION_AT] >= '1' && bytes.data[VERSION_AT] <= magic[VERSION_AT]) ||
           error_set("%s is %s of version %c, and this release reads up to version %c", name, what,
                     bytes.data[VERSION_AT], magic[VERSION_AT]);
}

enum step frames_take_magic(struct input *input, const char magic[FRAMES_MAGIC_SIZE],
                            const char *what)
{
    if (!frames_check_magic(input_unread(input), magic, input->name, what))
        return STEP_FAILED;
    if (input_unread(input).size < FRAMES_MAGIC_SIZE)
        return STEP_IDLE;
    input_consume(input, FRAMES_MAGIC_SIZE);
    return STEP_READY;
}

enum step frame_take(struct input *input, struct slice *body)
{
    struct slice bytes = input_unread(input);
    uint32_t size;
    uint64_t checksum;
    if (bytes.size < sizeof size)
        return STEP_IDLE;
    memcpy(&size, bytes.data, sizeof size);
    if (size <= FRAME_LIMIT) {
        if (bytes.size < sizeof size + size + sizeof checksum)
            return STEP_IDLE;
        *body = (struct slice){bytes.data + sizeof size, size};
        memcpy(&checksum, slice_end(*body), sizeof checksum);
        input_consume(input, sizeof size + size + sizeof checksum);
        if (checksum == hash_bytes(*body, 0))
            return STEP_READY;
    }
    error_record("%s is damaged: a frame does not match its checksum", input->name);
    return STEP_FAILED;
}

enum step frames_read(struct input *input, const char *magic, const char *what, struct slice *body)
{
    for (;;) {
        enum step step = magic ? frames_take_magic(input, magic, what) : frame_take(input, body);
        if (step == STEP_READY && magic)
            magic = nullptr;
        else if (step != STEP_IDLE || (step = input_fill(input, NEVER)) != STEP_READY)
            return step;
    }
}

uint64_t frame_number(struct frame_cursor *cursor, uint64_t most)
{
    uint64_t number = 0;
    for (unsigned at = 0; !cursor->failed && at < 10 && at < cursor->rest.size; at++) {
        unsigned char byte = (unsigned char)cursor->rest.data[at];
        number |= (uint64_t)(byte & 0x7F) << 7 * at;
        if (byte < 0x80 && number <= most) {
            cursor->rest = slice_after(cursor->rest, at + 1);
            return number;
        }
        if (byte < 0x80)
            break;
    }
    cursor->failed = true;
    return 0;
}

struct slice frame_text(struct frame_cursor *cursor, size_t most)
{
    size_t size = frame_number(cursor, most);
    cursor->failed |= size > cursor->rest.size;
    struct slice text = {cursor->rest.data, cursor->failed ? 0 : size};
    cursor->rest = slice_after(cursor->rest, text.size);
    return text;
}

void frame_add_real(struct buffer *out, double real)
{
    frame_add_text(out, (struct slice){(const char *)&real, sizeof real});
}

double frame_real(struct frame_cursor *cursor, double least, double most)
{
    double real = 0;
    struct slice bytes = frame_text(cursor, sizeof real);
    memcpy(&real, bytes.data, bytes.size);
    cursor->failed |= !(real >= least && real <= most);
    return cursor->failed ? most : real;
}

bool frames_require(struct input *input, const char *magic, const char *what,
                    struct frame_cursor *cursor)
{
    *cursor = (struct frame_cursor){};
    enum step step = frames_read(input, magic, what, &cursor->rest);
    return step == STEP_READY || (step == STEP_END && error_set("%s is cut short", input->name));
}

bool frames_require_end(struct input *input)
{
    return input_require(input, 1) == STEP_END ||
           error_set("%s goes on after its end: give each file by its name", input->name);
}
