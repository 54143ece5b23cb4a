#include "saved.h"

#include "base/io/options.h"
#include "base/io/replace.h"
#include "wire/frames.h"

enum { METHOD, PRECISION, GROUPS, GROUP_SIZE, SEED, GROUPED, PARAMETERS };

static const struct {
    const char *name;
    uint64_t most;
} parameters[PARAMETERS] = {{"--method", DISTINCT_FM}, {"--error", 26},
                            {"--groups", 1024},        {"--group-size", 1024},
                            {"--seed", UINT64_MAX},    {"--by", OPTION_MOST_TEXTS}};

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

static void list_parameters(const struct saved_facts *facts, uint64_t values[PARAMETERS])
{
    const struct distinct_rules *rules = &facts->rules.estimate;
    memcpy(values,
           (uint64_t[]){rules->method, rules->precision, rules->groups, rules->group_size,
                        facts->seed, facts->group_parts},
           PARAMETERS * sizeof *values);
}

bool saved_write(const char *path, const struct counts *counts, struct saved_facts facts)
{
    const struct distinct_rules *rules = &facts.rules.estimate;
    uint64_t values[PARAMETERS];
    list_parameters(&facts, values);
    uint32_t group_count = counts->groups.count;
    struct buffer out = {};
    buffer_add(&out, SAVED_MAGIC, FRAMES_MAGIC_SIZE);
    size_t frame = frame_open(&out);
    for (int i = 0; i < PARAMETERS; i++)
        frame_add_number(&out, values[i]);
    frame_add_number(&out, group_count);
    frame_close(&out, frame);
    for (uint32_t i = 0; i < group_count; i++)
        add_counter(&out, names_get(&counts->groups, i), &counts->counters.items[i].estimate,
                    rules);
    bool saved = replace_with(path, buffer_slice(&out), true);
    buffer_free(&out);
    return saved;
}

static bool merge_counter(struct input *input, struct counts *counts,
                          const struct count_rules *rules)
{
    struct frame_cursor cursor;
    if (!frames_require(input, nullptr, nullptr, &cursor))
        return false;
    struct slice group = frame_text(&cursor, NAME_LIMIT);
    struct slice sketch = frame_text(&cursor, FRAME_LIMIT);
    if (cursor.failed || cursor.rest.size % sizeof(uint64_t) ||
        (sketch.size && sketch.size != distinct_sketch_size(&rules->estimate)))
        return error_set("%s is damaged: a count cannot be read", input->name);
    counts_merge(counts, rules, group,
                 &(struct distinct){.sketch = sketch.size ? (void *)sketch.data : nullptr});
    uint64_t *hashes = memory_copy(cursor.rest.data, cursor.rest.size);
    counts_add(counts, rules, group, hashes, cursor.rest.size / sizeof *hashes);
    memory_free(hashes);
    return true;
}

static bool merge_file(struct input *input, struct counts *counts, struct saved_facts *facts)
{
    uint64_t values[PARAMETERS];
    list_parameters(facts, values);
    struct frame_cursor cursor;
    if (!frames_require(input, SAVED_MAGIC, "a saved count", &cursor))
        return false;
    for (int i = 0; i < PARAMETERS; i++) {
        uint64_t value = frame_number(&cursor, parameters[i].most);
        if (facts->first_name && value != values[i])
            return error_set("%s and %s cannot be merged: they differ in %s", facts->first_name,
                             input->name, parameters[i].name);
        values[i] = value;
    }
    uint64_t count = frame_number(&cursor, UINT32_MAX);
    if (cursor.failed || values[PRECISION] < 4 || !values[GROUPS] || !values[GROUP_SIZE])
        return error_set("%s is damaged: its parameters are impossible", input->name);
    *facts =
        (struct saved_facts){{{(enum distinct_method)values[METHOD], (unsigned)values[PRECISION],
                               (uint32_t)values[GROUPS], (uint32_t)values[GROUP_SIZE]}},
                             values[SEED],
                             values[GROUPED],
                             facts->first_name ? facts->first_name : input->name};
    for (; count; count--)
        if (!merge_counter(input, counts, &facts->rules))
            return false;
    return frames_require_end(input);
}

bool saved_merge(char **paths, struct counts *counts, struct saved_facts *facts)
{
    for (paths = input_paths(paths); *paths; paths++) {
        struct input input;
        bool merged = input_open(&input, *paths) && merge_file(&input, counts, facts);
        input_close(&input);
        if (!merged)
            return false;
    }
    return true;
}
