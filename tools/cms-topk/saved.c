#include "saved.h"

#include "base/io/compare.h"
#include "base/io/options.h"
#include "base/io/replace.h"
#include "base/program.h"
#include "base/rows/label_list.h"
#include "wire/frames.h"

constexpr size_t KEYS_IN_FRAME = 4096;

bool saved_write(const char *path, const struct tally *tally)
{
    const struct top_keys *table = &tally->keys;
    struct buffer out = {};
    buffer_add(&out, SAVED_MAGIC, FRAMES_MAGIC_SIZE);
    size_t frame = frame_open(&out);
    frame_add_number(&out, tally->key_parts);
    frame_add_number(&out, tally->group_parts);
    frame_add_number(&out, tally->is_weighted);
    frame_add_number(&out, table->keys.count);
    frame_add_real(&out, table->floor);
    for (size_t i = 0; i < table->keys.count; i++) {
        const struct top_key *key = &table->keys.items[i];
        if (i % KEYS_IN_FRAME == 0) {
            frame_close(&out, frame);
            frame = frame_open(&out);
        }
        frame_add_number(&out, key->hash);
        frame_add_real(&out, key->count);
        frame_add_real(&out, key->slack);
        frame_add_text(&out, top_keys_text(table, key));
    }
    frame_close(&out, frame);
    bool saved = replace_with(path, buffer_slice(&out), true);
    buffer_free(&out);
    return saved;
}

static bool merge_file(struct input *input, struct tally *tally, const char *first_name)
{
    constexpr double most = 1e300;
    struct frame_cursor cursor;
    if (!frames_require(input, SAVED_MAGIC, "a saved list of keys", &cursor))
        return false;
    struct tally its = {};
    its.key_parts = frame_number(&cursor, OPTION_MOST_TEXTS);
    its.group_parts = frame_number(&cursor, OPTION_MOST_TEXTS);
    its.is_weighted = frame_number(&cursor, 1);
    uint64_t left = frame_number(&cursor, 2 * TOP_KEYS_MOST);
    tally->keys.floor += frame_real(&cursor, 0, most);
    if (first_name && (its.key_parts != tally->key_parts || its.group_parts != tally->group_parts ||
                       its.is_weighted != tally->is_weighted))
        return error_set("%s and %s cannot be merged: they differ in --key, --by or --weight",
                         first_name, input->name);
    *tally = (struct tally){tally->keys, its.key_parts, its.group_parts, its.is_weighted};
    for (; left && !cursor.failed; left--) {
        if (!cursor.rest.size && !frames_require(input, nullptr, nullptr, &cursor))
            return false;
        struct top_key key = {frame_number(&cursor, UINT64_MAX)};
        key.count = frame_real(&cursor, 0, most);
        key.slack = frame_real(&cursor, 0, most);
        struct slice text = frame_text(&cursor, (size_t)4 * NAME_LIMIT);
        cursor.failed |= its.group_parts &&
                         !label_list_take(&(struct slice){text.data, text.size}, &(struct slice){});
        if (!cursor.failed)
            top_keys_put(&tally->keys, key, text);
    }
    if (cursor.failed || !its.key_parts)
        return error_set("%s is damaged: a key cannot be read", input->name);
    return frames_require_end(input);
}

static bool is_repeated(char **paths, char **path)
{
    for (; paths < path; paths++) {
        if (compare_is_one_file(*paths, *path)) {
            program_warn("left out %s, since it repeats %s", *path, *paths);
            return true;
        }
    }
    return false;
}

bool saved_merge(char **operands, struct tally *tally)
{
    const char *first_name = nullptr;
    for (char **paths = input_paths(operands); *paths; paths++) {
        if (is_repeated(input_paths(operands), paths))
            continue;
        struct input input;
        bool merged = input_open(&input, *paths) && merge_file(&input, tally, first_name);
        first_name = first_name ? first_name : input.name;
        input_close(&input);
        if (!merged)
            return false;
        top_keys_thin(&tally->keys, tally->keys.capacity);
    }
    return true;
}
