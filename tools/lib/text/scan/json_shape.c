#include "text/scan/json_shape.h"

static const char *closing_quote(const char *text, const char *end)
{
    for (; text < end && *text != '"'; text++)
        text += *text == '\\';
    return text < end ? text : end;
}

/* The next string without its quotes, or the next other scalar, that is not a key. It has no data
 * if there is none. */
static struct slice next_value(const char *text, const char *end)
{
    for (; text < end; text++) {
        if (*text == '"') {
            struct slice string = slice_between(text + 1, closing_quote(text + 1, end));
            text = slice_end(string);
            if (text < end && !slice_starts_with(slice_trim(slice_between(text + 1, end)), ":"))
                return string;
        } else if (!strchr("{}[]:, \t\r", *text)) {
            const char *start = text;
            while (text < end && !strchr("}], \t\r", *text))
                text++;
            return slice_between(start, text);
        }
    }
    return (struct slice){};
}

void json_shape_learn(struct json_shape *shape, struct slice line, const struct json_values *found,
                      unsigned wanted)
{
    size_t count = 0;
    shape->step_count = shape->braces = 0;
    for (size_t at = 0; at < line.size; at++)
        shape->braces += line.data[at] == '{';
    for (const char *text = line.data; wanted;) {
        struct slice value = next_value(text + (count && *text == '"'), slice_end(line));
        if (!value.data || slice_end(value) == slice_end(line))
            return;
        for (; text < value.data; text += shape->steps[count++].size) {
            if (count == JSON_SHAPE_STEPS)
                return;
            size_t size = (size_t)(value.data - text);
            shape->steps[count] = (struct json_shape_step){
                .size = (uint32_t)(size < JSON_SHAPE_TEXT ? size : JSON_SHAPE_TEXT)};
            memcpy(shape->steps[count].text, text, shape->steps[count].size);
        }
        if (!count)
            return;
        struct json_shape_step *step = &shape->steps[count - 1];
        text = slice_end(value);
        step->end = *text;
        shape->follower = text[1];
        for (unsigned path = 0; wanted >> path; path++)
            step->paths |= (unsigned)(wanted >> path & 1 && found->texts[path] == value.data)
                           << path;
        wanted &= ~step->paths;
    }
    shape->step_count = count;
}
