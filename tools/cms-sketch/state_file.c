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

int64_t state_file_slide(const char *path)
{
    struct input input;
    struct slice body;
    struct export_header header;
    bool has_header = input_open(&input, path) && input.is_file &&
                      frames_read(&input, EXPORT_MAGIC, "an export", &body) == STEP_READY &&
                      export_read_header(body, &header);
    input_close(&input);
    return has_header ? header.slide : 0;
}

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
        if (export_frame_parse(*body, frame) && export_frame_has_rows(frame) &&
            frame->pane + state->window > state->front.time && frame->pane <= state->horizon)
            break;
    if (step == STEP_FAILED) /* as after a power cut */
        program_warn("%s; going on with the slides before that", error_message());
    return step == STEP_FAILED ? STEP_END : step;
}

static bool copy_window(struct state_file *state, struct input *input, int descriptor)
{
    constexpr size_t WORTH_WRITING = 1 << 20;
    struct buffer kept = {};
    struct slice body;
    struct export_frame frame;
    export_write_header(&kept, &state->header);
    state->size = 0;
    bool written = true;
    for (bool more = true; more && written;) {
        more = state_file_next(state, input, &body, &frame) == STEP_READY;
        if (more) {
            size_t start = frame_open(&kept);
            buffer_add_slice(&kept, body);
            frame_close(&kept, start);
        }
        if (!more || kept.size >= WORTH_WRITING) {
            written = write_fully(descriptor, kept.data, kept.size);
            state->size_when_compacted = state->size += kept.size;
            kept.size = 0;
        }
    }
    buffer_free(&kept);
    return written;
}

/* The draft is locked before it takes the file's place. */
bool state_file_compact(struct state_file *state)
{
    struct input input = {};
    struct replacement file;
    bool done = state_file_read(state, &input) && replace_begin(&file, state->path);
    if (done) {
        int replaced = state->descriptor;
        state->descriptor = fcntl(file.descriptor, F_DUPFD_CLOEXEC, 0);
        done = replace_finish(&file,
                              flock(state->descriptor, LOCK_EX | LOCK_NB) == 0 &&
                                  copy_window(state, &input, file.descriptor),
                              true);
        close(replaced);
    }
    input_close(&input);
    return done;
}

bool state_file_append(struct state_file *state, const struct window *window,
                       const struct slide *slide)
{
    constexpr int WORTH_COMPACTING = 1 << 20;
    static struct buffer frames;
    frames.size = 0;
    export_write_slide(&frames, &state->writer, window, slide);
    state->size += frames.size;
    if (!write_fully(state->descriptor, frames.data, frames.size))
        return error_set("cannot write %s: %s", state->path, strerror(errno));
    return state->size < 2 * state->size_when_compacted + WORTH_COMPACTING ||
           state_file_compact(state);
}

uint64_t state_file_first_row(const struct batch *batch, uint32_t row)
{
    struct slice server = names_get(batch->server_names, batch->servers[row] & ~BATCH_LABELLED);
    return hash_bytes(server, hash_word(batch_key(batch, row), (uint64_t)batch_time(batch, row))) |
           1;
}

void state_file_note(struct state_file *state, const struct row_run *rows)
{
    const struct batch *batch = rows->batch;
    struct export_mark *mark = &state->writer.mark;
    if (batch->summary && batch->summary->restored)
        return;
    if (!mark->first_row)
        *mark = (struct export_mark){state_file_first_row(batch, rows->first), INT64_MIN};
    for (uint32_t row = rows->first; row < rows->end; row++) {
        int64_t time = batch_time(batch, row);
        mark->latest = time > mark->latest ? time : mark->latest;
        front_see(&state->front, time);
    }
}

bool state_file_open(struct state_file *state, const char *path, const struct export_header *header,
                     int64_t window, const struct source *source)
{
    *state = (struct state_file){path,
                                 *header,
                                 window,
                                 FRONT_START,
                                 NEVER,
                                 .descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666),
                                 .writer = {source, .is_state = true}};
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
