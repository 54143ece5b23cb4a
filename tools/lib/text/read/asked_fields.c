#include "text/read/asked_fields.h"

#include "base/program.h"
#include "text/detect/refusal.h"

#include <stdio.h>

static void add_extra(struct read_options *reading, const char *name)
{
    if (reading->where.count + reading->extras.count == MOST_CONDITIONS)
        program_misuse(
            "--key, --by, --weight and --where may name %d fields after the first of each",
            MOST_CONDITIONS);
    if (strstr(name, "[]"))
        program_misuse("only the first --key and the first --by may take every element, as %s does",
                       name);
    reading->extras.items[reading->extras.count++] = name;
}

void asked_fields_settle(struct read_options *reading)
{
    reading->purpose = READ_KEYS;
    reading->fields[ROLE_CLIENT] = reading->keys.items[0];
    reading->fields[ROLE_SERVER] = reading->groups.items[0];
    for (size_t i = 1; i < reading->keys.count; i++)
        add_extra(reading, reading->keys.items[i]);
    for (size_t i = 1; i < reading->groups.count; i++)
        add_extra(reading, reading->groups.items[i]);
    if (reading->weight)
        add_extra(reading, reading->weight);
}

/* Or null, if it was not asked for. */
static const char *name_of(const struct read_options *reading, unsigned field)
{
    unsigned extra = field - layout_extra_field(reading, 0);
    const char *name = field == ROLE_SERVER || field == ROLE_CLIENT ? reading->fields[field]
                       : extra < reading->extras.count              ? reading->extras.items[extra]
                                                                    : nullptr;
    return name && strcmp(name, FIELD_NONE) != 0 ? name : nullptr;
}

struct asked_fields asked_fields_start(const struct read_options *reading)
{
    struct asked_fields asked = {};
    for (unsigned field = 0; reading->purpose == READ_KEYS && field < FIELD_COUNT; field++)
        asked.unseen |= (unsigned)(name_of(reading, field) != nullptr) << field;
    return asked;
}

unsigned asked_fields_for_server(const struct read_options *reading)
{
    unsigned fields = 0;
    for (unsigned field = 0; reading->purpose == READ_KEYS && field < FIELD_COUNT; field++) {
        unsigned test = field - FIELD_TESTED;
        const char *name = name_of(reading, field);
        struct slice asked = test < reading->where.count
                                 ? read_condition_field(reading->where.items[test])
                                 : slice_of(name ? name : "");
        fields |= (unsigned)slice_is(asked, "server") << field;
    }
    return fields;
}

/* An array on the path that is empty shows as much of the path as can be shown. */
static bool has_empty_array(struct slice line, const char *path)
{
    char sought[LAYOUT_PATH_SIZE + 8];
    for (const char *end = path; (end = strstr(end, "[]")); end += 2) {
        const char *start = memrchr(path, '.', (size_t)(end - path));
        start = start ? start + 1 : path;
        for (int spaces = 0; spaces < 2; spaces++) {
            snprintf(sought, sizeof sought, "\"%.*s\":%*s[]", (int)(end - start), start, spaces,
                     "");
            if (memmem(line.data, line.size, sought, strlen(sought)))
                return true;
        }
    }
    return false;
}

void asked_fields_note(struct asked_fields *asked, const struct read_options *reading,
                       const struct layout *layout, struct splitter *splitter)
{
    constexpr uint64_t LISTED_RECORDS = 20;
    struct slice line = splitter->record.body;
    for (unsigned left = asked->unseen; left; left &= left - 1) {
        unsigned field = (unsigned)__builtin_ctz(left);
        if (splitter->record.fields[field].data || has_empty_array(line, name_of(reading, field)))
            asked->unseen &= ~(1U << field);
    }
    if (asked->records++ >= LISTED_RECORDS || !asked->unseen)
        return;
    struct splitter lister = {}; /* the record's own holds its values */
    if (layout->has_pairs)
        layout_read_keys(line, &asked->present);
    else if (layout_is_json(layout))
        layout_read_paths(&lister, line, &asked->present);
    splitter_free(&lister);
}

bool asked_fields_check(const struct asked_fields *asked, const struct read_options *reading)
{
    if (!asked->records || !asked->unseen)
        return true;
    const char *name = name_of(reading, (unsigned)__builtin_ctz(asked->unseen));
    if (!asked->present.count)
        return error_set("no record has a field '%s'", name);
    refusal_for_field(slice_of(name), &asked->present);
    return false;
}
