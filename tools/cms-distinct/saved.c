#include "saved.h"

#include "base/io/replace.h"
#include "wire/frames.h"

#define MAGIC                                                                                      \
    "\x89"                                                                                         \
    "CMSDST1"

enum { METHOD, PRECISION, GROUPS, GROUP_SIZE, SEED, GROUPED, PARAMETERS };

static const struct {
    const char *name;
    uint64_t most;
} parameters[PARAMETERS] = {{"--method", DISTINCT_FM}, {"--error", 26},        {"--groups", 1024},
                            {"--group-size", 1024},    {"--seed", UINT64_MAX}, {"--by", 1}};

static void add_counter(struct buffer *out, struct slice group, const struct distinct *counter,
                        const struct distinct_rules *rules)
{
    size_t frame = frame_open(out);
    frame_add_text(out, group);
    frame_add_text(
        out, (struct slice){counter->sketch, counter->sketch ? distinct_sketch_size(rules) : 0});
    KEY_MAP_EACH (entry, &counter->exact)
        buffer_add(out, &entry->key, sizeof entry->key);
    frame_close(out, frame);
}

bool saved_write(const char *path, const struct counts *counts, struct saved_facts facts)
{
    const struct distinct_rules *rules = &counts->rules;
    const uint64_t values[PARAMETERS] = {rules->method,     rules->precision, rules->groups,
                                         rules->group_size, facts.seed,       facts.grouped};
    uint32_t group_count = counts->panes.count ? counts->panes.items->groups.count : 0;
    struct buffer out = {};
    buffer_add(&out, MAGIC, FRAMES_MAGIC_SIZE);
    size_t frame = frame_open(&out);
    for (int i = 0; i < PARAMETERS; i++)
        frame_add_number(&out, values[i]);
    frame_add_number(&out, group_count);
    frame_close(&out, frame);
    for (uint32_t i = 0; i < group_count; i++)
        add_counter(&out, names_get(&counts->panes.items->groups, i),
                    &counts->panes.items->counters.items[i].estimate, rules);
    bool saved = replace_with(path, buffer_slice(&out), true);
    buffer_free(&out);
    return saved;
}

static bool read_frame(struct input *input, bool magic, struct frame_cursor *cursor)
{
    *cursor = (struct frame_cursor){};
    enum step step = frames_read(input, magic ? MAGIC : nullptr, "a saved count", &cursor->rest);
    return step == STEP_READY || (step == STEP_END && error_set("%s is cut short", input->name));
}

static bool merge_counter(struct input *input, struct counts *counts)
{
    struct frame_cursor cursor;
    if (!read_frame(input, false, &cursor))
        return false;
    struct slice group = frame_text(&cursor, NAME_LIMIT);
    struct slice sketch = frame_text(&cursor, FRAME_LIMIT);
    if (cursor.failed || cursor.rest.size % sizeof(uint64_t) ||
        (sketch.size && sketch.size != distinct_sketch_size(&counts->rules)))
        return error_set("%s is damaged: a count cannot be read", input->name);
    counts_merge(counts, group,
                 &(struct distinct){.sketch = sketch.size ? (void *)sketch.data : nullptr});
    uint64_t *hashes = memory_copy(cursor.rest.data, cursor.rest.size);
    counts_add(counts, 0, group, hashes, cursor.rest.size / sizeof *hashes);
    memory_free(hashes);
    return true;
}

static bool merge_file(struct input *input, struct counts *counts, uint64_t values[PARAMETERS],
                       const char *first_name)
{
    struct frame_cursor cursor;
    if (!read_frame(input, true, &cursor))
        return false;
    for (int i = 0; i < PARAMETERS; i++) {
        uint64_t value = frame_number(&cursor, parameters[i].most);
        if (first_name && value != values[i])
            return error_set("%s and %s cannot be merged: they differ in %s", first_name,
                             input->name, parameters[i].name);
        values[i] = value;
    }
    uint64_t count = frame_number(&cursor, UINT32_MAX);
    if (cursor.failed || values[PRECISION] < 4 || !values[GROUPS] || !values[GROUP_SIZE])
        return error_set("%s is damaged: its parameters are impossible", input->name);
    counts->rules =
        (struct distinct_rules){(enum distinct_method)values[METHOD], (unsigned)values[PRECISION],
                                (uint32_t)values[GROUPS], (uint32_t)values[GROUP_SIZE]};
    for (; count; count--)
        if (!merge_counter(input, counts))
            return false;
    return input_require(input, 1) == STEP_END ||
           error_set("%s goes on after its end: give each file by its name", input->name);
}

bool saved_merge(char **paths, struct counts *counts, struct saved_facts *facts)
{
    uint64_t values[PARAMETERS] = {};
    const char *first_name = nullptr;
    for (paths = input_paths(paths); *paths; paths++) {
        struct input input;
        bool merged = input_open(&input, *paths) && merge_file(&input, counts, values, first_name);
        first_name = first_name ? first_name : input.name;
        input_close(&input);
        if (!merged)
            return false;
    }
    *facts = (struct saved_facts){values[SEED], values[GROUPED]};
    return true;
}
