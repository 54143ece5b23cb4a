#include "text/read/record_keys.h"

#include "base/number.h"

static void add_part(struct buffer *out, struct slice part)
{
    char *next = buffer_reserve(out, 2 * part.size);
    for (size_t at = 0; at < part.size; at++) {
        if (part.data[at] == KEY_JOINT || part.data[at] == KEY_ESCAPE)
            *next++ = KEY_ESCAPE;
        *next++ = part.data[at];
    }
    out->size = (size_t)(next - out->data);
}

struct slice record_keys_take_part(struct slice *text, size_t count, struct buffer *plain)
{
    if (count < 2)
        return *text;
    size_t at = 0;
    for (plain->size = 0; at < text->size && text->data[at] != KEY_JOINT; at++) {
        at += text->data[at] == KEY_ESCAPE && at + 1 < text->size;
        buffer_add_byte(plain, text->data[at]);
    }
    *text = slice_after(*text, at + (at < text->size));
    return buffer_slice(plain);
}

static struct slice extra_text(struct record_reader *reader, size_t number)
{
    return layout_text(&reader->detected.layout, &reader->splitter,
                       layout_extra_field(&reader->reading, number));
}

static struct slice widened(struct record_reader *reader, struct slice key)
{
    struct address address;
    if (!reader->reading.client_prefix || !address_parse(key, &address))
        return key;
    selection_widen(&reader->files.selection, &address);
    reader->key.size = 0;
    client_format(&reader->key, address.label_size ? UINT64_MAX : address.ipv4,
                  (struct slice){address.label, address.label_size});
    return buffer_slice(&reader->key);
}

struct slice record_keys_key(struct record_reader *reader)
{
    const struct layout *layout = &reader->detected.layout;
    struct slice key = reader->is_bad && reader->reading.keeps_text ? slice_of("") : reader->line;
    if (layout_has(layout, ROLE_CLIENT))
        key = layout_bare_client(layout, layout_text(layout, &reader->splitter, ROLE_CLIENT));
    key = widened(reader, key);
    size_t parts = reader->reading.keys.count;
    if (parts < 2)
        return key;
    reader->joined_key.size = 0;
    add_part(&reader->joined_key, key);
    for (size_t i = 1; i < parts; i++) {
        buffer_add_byte(&reader->joined_key, KEY_JOINT);
        add_part(&reader->joined_key, widened(reader, extra_text(reader, i - 1)));
    }
    return reader->joined_key.size < parts ? slice_of("") : buffer_slice(&reader->joined_key);
}

/* A blank line is no key, and an array may well be empty. */
bool record_keys_note_lack(struct record_reader *reader)
{
    const char *field = reader->reading.keys.items[0];
    if (!field || strstr(field, "[]"))
        return true;
    reader->files.keyless++;
    return !reader->reading.strict || error_set("it has no value at '%s'", field) ||
           record_reader_reject(reader);
}

bool record_keys_group(struct record_reader *reader, struct slice *group)
{
    const struct read_options *reading = &reader->reading;
    *group = slice_of("-");
    if (!reading->groups.count)
        return true;
    if (!field_values_server(&reader->values, group))
        return false;
    if (reading->groups.count < 2)
        return true;
    reader->joined_group.size = 0;
    add_part(&reader->joined_group, *group);
    for (size_t i = 0; i + 1 < reading->groups.count; i++) {
        struct slice part = extra_text(reader, reading->keys.count - (reading->keys.count > 0) + i);
        buffer_add_byte(&reader->joined_group, KEY_JOINT);
        add_part(&reader->joined_group, part.size ? part : slice_of("-"));
    }
    *group = buffer_slice(&reader->joined_group);
    return group->size <= NAME_LIMIT ||
           error_set("its group is longer than the limit of %d bytes", NAME_LIMIT);
}

/* Files with semicolons come from where a comma starts the fraction, and a point parts thousands.
 */
static bool read_weight(struct slice text, char separator, double *weight)
{
    constexpr double most = 1e200; /* so that no sum overflows */
    char spelled[64] = "";
    slice_to_string(text, spelled, sizeof spelled);
    const char *point = strchr(spelled, '.');
    char *comma = strchr(spelled, ',');
    if (separator == ';' && point && strlen(point) == 4 && point > spelled && point < spelled + 4 &&
        *spelled != '0')
        return error_set("its weight '%s' could have a fraction or be in thousands: write it with "
                         "a decimal comma, or without the point",
                         spelled);
    if (separator == ';' && comma)
        *comma = '.';
    return (number_parse_real(slice_of(spelled), weight) && *weight >= 0 && *weight <= most) ||
           error_set("its weight '%.*s' is not a number of 0 or more", SLICE_SHOWN(text));
}

bool record_keys_weight(struct record_reader *reader, double *weight)
{
    *weight = !reader->reading.weight;
    if (!reader->reading.weight)
        return true;
    struct slice text = slice_trim(extra_text(reader, reader->reading.extras.count - 1));
    uint64_t whole;
    if (number_parse_count(text, &whole))
        *weight = (double)whole;
    else if (text.size && !slice_is(text, "-"))
        return read_weight(text, reader->detected.layout.separator, weight);
    return true;
}
