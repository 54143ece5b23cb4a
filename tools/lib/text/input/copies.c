#include "text/input/copies.h"

#include "base/io/compare.h"
#include "base/program.h"
#include "text/input/file_server.h"
#include "text/input/text_input.h"

struct file_start {
    const char *path;
    uint64_t start;
};

static bool open_text(struct text_input *text, const char *path)
{
    struct input input;
    return input_open(&input, path) && text_input_start(text, &input);
}

static enum likeness compare_texts(const char *earlier, const char *later)
{
    struct text_input first = {};
    struct text_input second = {};
    enum likeness likeness = open_text(&first, earlier) && open_text(&second, later)
                                 ? compare_inputs(&first.input, &second.input)
                                 : INPUTS_DIFFER;
    text_input_close(&first);
    text_input_close(&second);
    return likeness;
}

enum step copies_check(struct copies *copies, const char *path, uint64_t start, bool by_content)
{
    ARRAY_EACH (file, &copies->earlier) {
        if (file->start != start)
            continue;
        enum likeness likeness = compare_is_one_file(file->path, path) ? INPUTS_SAME
                                 : by_content && !file_server_are_rotations(file->path, path)
                                     ? compare_texts(file->path, path)
                                     : INPUTS_DIFFER;
        if (likeness == SECOND_GOES_ON) {
            error_record(
                "%s starts with all of %s, whose rows would count twice: give only the longer one",
                path, file->path);
            return STEP_FAILED;
        }
        if (likeness != INPUTS_DIFFER) {
            program_warn("left out %s, since it repeats %s", path, file->path);
            return STEP_END;
        }
    }
    array_add(&copies->earlier, (struct file_start){path, start});
    return STEP_READY;
}
