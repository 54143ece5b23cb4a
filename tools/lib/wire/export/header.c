#include "wire/export/header.h"

#include "base/clock.h"

bool export_set_name(struct export_header *header, const char *name)
{
    return slice_to_string(slice_of(name), header->name, sizeof header->name) ||
           error_set("--name may have %zu bytes", sizeof header->name - 1);
}

void export_write_header(struct buffer *out, const struct export_header *header)
{
    buffer_add(out, EXPORT_MAGIC, FRAMES_MAGIC_SIZE);
    size_t frame = frame_open(out);
    const struct shape *shape = &header->shape;
    frame_add_real(out, shape->epsilon);
    frame_add_real(out, shape->delta);
    const uint64_t numbers[] = {
        shape->width,  shape->depth,         shape->seed, (uint64_t)header->slide,
        header->clock, header->text_clients, header->live};
    for (size_t i = 0; i < countof(numbers); i++)
        frame_add_number(out, numbers[i]);
    frame_add_text(out, slice_of(header->name));
    frame_close(out, frame);
}

bool export_read_header(struct slice body, struct export_header *header)
{
    struct frame_cursor cursor = {body};
    double epsilon = frame_real(&cursor, SHAPE_LEAST_EPSILON, 0.99);
    double delta = frame_real(&cursor, SHAPE_LEAST_DELTA, 0.99);
    uint64_t width = frame_number(&cursor, UINT32_MAX);
    uint64_t depth = frame_number(&cursor, UINT32_MAX);
    header->shape = shape_for(epsilon, delta, frame_number(&cursor, UINT64_MAX));
    header->slide = (int64_t)frame_number(&cursor, TIME_LIMIT);
    header->clock = (enum stream_clock)frame_number(&cursor, STREAM_CLOCK_COUNT - 1);
    header->text_clients = frame_number(&cursor, 1);
    header->live = frame_number(&cursor, 1);
    return slice_to_string(frame_text(&cursor, sizeof header->name), header->name,
                           sizeof header->name) &&
           !cursor.failed && header->slide > 0 && header->clock != STREAM_ARRIVAL &&
           width == header->shape.width && depth == header->shape.depth;
}

bool export_match(const struct export_header *a, const struct export_header *b)
{
    return error_unless_same("width", a->shape.width, b->shape.width) &&
           error_unless_same("depth", a->shape.depth, b->shape.depth) &&
           (a->shape.seed == b->shape.seed || error_set("they differ in seed")) &&
           error_unless_same("slide", time_in_seconds(a->slide), time_in_seconds(b->slide)) &&
           ((a->clock == STREAM_UNTIMED) == (b->clock == STREAM_UNTIMED) ||
            error_set("only one of them has times")) &&
           (a->clock == b->clock || error_set("the times of only one of them are dates")) &&
           (a->text_clients == b->text_clients || error_set("only one has clients that are text"));
}
