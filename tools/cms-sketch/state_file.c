#include "state_file.h"

#include "base/io/output.h"
#include "base/io/replace.h"
#include "base/program.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* In place of a site's name. Without it a file is an archive, which must not be rewritten. */
static const char state_mark[] = "(state)";

bool state_file_read(const struct state_file *state, struct input *input)
{
    struct slice body;
    struct export_header header;
    if (!input_open(input, state->path))
        return false;
    enum step step = frames_read(input, EXPORT_MAGIC, "an export", &body);
    if (step != STEP_READY)
        return step == STEP_END;
    if (!export_read_header(body, &header))
        return error_set("%s is damaged: its parameters are impossible", state->path);
    if (strcmp(header.name, state_mark) != 0)
        return error_set("%s is an export, which --state would overwrite", state->path);
    return export_match(&header, &state->header) ||
           error_set("%s is from a run with other options: %s", state->path, error_message());
}

enum step state_file_next(const struct state_file *state, struct input *input, struct slice *body,
                          struct export_frame *frame)
{
    enum step step;
    while ((step = frames_read(input, nullptr, nullptr, body)) == STEP_READY)
        if (export_frame_parse(*body, frame) && frame->pane > state->newest - state->window &&
            frame->pane <= state->newest)
            break;
    if (step == STEP_FAILED) /* as after a power cut */
        program_warn("%s; going on with the slides before that", error_message());
    return step == STEP_FAILED ? STEP_END : step;
}

/* The draft is locked before it takes the file's place. */
static bool rewrite(struct state_file *state, struct slice bytes)
{
    struct replacement file;
    if (!replace_begin(&file, state->path))
        return false;
    int replaced = state->descriptor;
    state->descriptor = fcntl(file.descriptor, F_DUPFD_CLOEXEC, 0);
    bool done = replace_finish(&file,
                               flock(state->descriptor, LOCK_EX | LOCK_NB) == 0 &&
                                   write_fully(file.descriptor, bytes.data, bytes.size),
                               true);
    close(replaced);
    return done;
}

bool state_file_compact(struct state_file *state)
{
    struct buffer kept = {};
    struct input input = {};
    struct slice body;
    struct export_frame frame;
    export_write_header(&kept, &state->header);
    enum step step = state_file_read(state, &input) ? STEP_READY : STEP_FAILED;
    while (step == STEP_READY &&
           (step = state_file_next(state, &input, &body, &frame)) == STEP_READY) {
        size_t start = frame_open(&kept);
        buffer_add_slice(&kept, body);
        frame_close(&kept, start);
    }
    bool done = step == STEP_END && rewrite(state, buffer_slice(&kept));
    state->size = state->size_when_compacted = kept.size;
    input_close(&input);
    buffer_free(&kept);

    return done;
}

bool state_file_append(void *context, struct slice frame, int64_t pane)
{
    constexpr int WORTH_COMPACTING = 1 << 20;
    struct state_file *state = context;
    state->newest = pane > state->newest ? pane : state->newest;
    state->size += frame.size;
    if (!write_fully(state->descriptor, frame.data, frame.size))
        return error_set("cannot write %s: %s", state->path, strerror(errno));
    return state->size < 2 * state->size_when_compacted + WORTH_COMPACTING ||
           state_file_compact(state);
}

bool state_file_find_newest(const struct state_file *state, int64_t *newest)
{
    struct input input = {};
    struct slice body;
    struct export_frame frame;
    bool opened = state_file_read(state, &input);
    *newest = INT64_MIN;
    while (opened && frames_read(&input, nullptr, nullptr, &body) == STEP_READY)
        if (export_frame_parse(body, &frame) && frame.pane > *newest)
            *newest = frame.pane;
    input_close(&input);
    return opened;
}

bool state_file_open(struct state_file *state, const char *path, const struct export_header *header,
                     int64_t window)
{
    *state = (struct state_file){path, *header, window,
                                 .descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)};
    memcpy(state->header.name, state_mark, sizeof state_mark);
    struct stat held;
    struct stat named;
    if (state->descriptor < 0)
        return error_set("cannot write %s: %s", state->path, strerror(errno));
    return (flock(state->descriptor, LOCK_EX | LOCK_NB) == 0 &&
            fstat(state->descriptor, &held) == 0 && stat(state->path, &named) == 0 &&
            held.st_ino == named.st_ino) ||
           error_set("%s is in use by another cms-sketch", state->path);
}
