#include "text/read/text_input.h"

#include "base/clock.h"
#include "base/io/output.h"
#include "base/program.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Files that are not UTF-8 text, by their first bytes. */
static const struct signature {
    struct slice start;
    const char *what, *command;
    const char *suffix; /* for those that we decompress ourselves */
} signatures[] = {
    {{"\x1F\x8B", 2}, "gzip data", "gzip", ".gz"},
    {{"\x28\xB5\x2F\xFD", 4}, "zstd data", "zstd", ".zst"},
    {{"\xFD\x37zXZ", 5}, "xz data", "xz", ".xz"},
    {{"BZh91AY&SY", 10}, "bzip2 data", "bzip2", ".bz2"},
    {{"\xFF\xFE\0\0", 4}, "UTF-32", "iconv -f UTF-32 -t UTF-8"},
    {{"\0\0\xFE\xFF", 4}, "UTF-32", "iconv -f UTF-32 -t UTF-8"},
    {{"\xFF\xFE", 2}, "UTF-16", "iconv -f UTF-16 -t UTF-8"},
    {{"\xFE\xFF", 2}, "UTF-16", "iconv -f UTF-16 -t UTF-8"},
    {{"PK\3\4", 4}, "a zip archive or a spreadsheet", "unzip -p, or save it as CSV"},
    {{"\211CMSREC", 7}, "binary records", "cms-sketch, which takes them as they are"},
    {{"\211CMSEXP", 7}, "an export", "cms-sketch, which takes it as it is"},
    {{"\211CMSDST", 7}, "a saved count", "cms-distinct --merge"},
};

static const struct signature *signature_of(struct slice bytes)
{
    for (size_t i = 0; i < countof(signatures); i++) {
        struct slice start = signatures[i].start;
        if (bytes.size >= start.size && memcmp(bytes.data, start.data, start.size) == 0)
            return &signatures[i];
    }
    return nullptr;
}

struct slice text_input_plain_name(struct slice path)
{
    for (size_t i = 0; signatures[i].suffix; i++) {
        size_t size = strlen(signatures[i].suffix);
        if (path.size > size && slice_is(slice_after(path, path.size - size), signatures[i].suffix))
            path.size -= size;
    }
    return path;
}

static bool start_decompressor(struct text_input *text, const struct signature *signature)
{
    struct input *input = &text->input;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set("%s: %s", input->name, strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input->descriptor, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawnattr_t attributes;
    sigset_t quiet_ending;
    posix_spawnattr_init(&attributes);
    sigemptyset(&quiet_ending);
    sigaddset(&quiet_ending, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &quiet_ending);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawnp(&text->decompressor, signature->command, &actions, &attributes,
                               (char *[]){(char *)signature->command, "-dc", nullptr}, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
    pipe_enlarge(ends[0]);
    input->descriptor = ends[0];
    input->is_file = false;
    text->decompressor_name = signature->command;
    return !failure || error_set("%s is %s, and %s cannot be run: %s", input->name, signature->what,
                                 signature->command, strerror(failure));
}

void text_input_start_inside(struct text_input *text, const struct input *input)
{
    *text = (struct text_input){
        .input = *input,
        .stored = input->is_file,
        .kernel = CPU_CHOOSE(scan_kernel),
        .checked = true,
        .stored_descriptor = input->descriptor,
        .next_progress = NEVER,
    };
}

bool text_input_start(struct text_input *text, const struct input *input)
{
    text_input_start_inside(text, input);
    text->checked = false;
    if (input->is_file && isatty(STDERR_FILENO))
        text->next_progress = clock_steady() + SECOND;
    char start[16];
    ssize_t size = text->stored && input->descriptor != STDIN_FILENO && !input->bytes_read
                       ? pread(input->descriptor, start, sizeof start, 0)
                       : 0;
    const struct signature *signature =
        size > 0 ? signature_of((struct slice){start, (size_t)size}) : nullptr;
    return !signature || !signature->suffix || start_decompressor(text, signature);
}

/* ASCII in UTF-16 has a NUL in every other byte. */
static const char *unmarked_utf16(struct slice bytes)
{
    const char *at = bytes.data;
    if (bytes.size >= 4 && at[0] && !at[1] && at[2] && !at[3])
        return "UTF-16LE";
    return bytes.size >= 4 && !at[0] && at[1] && !at[2] && at[3] ? "UTF-16BE" : nullptr;
}

static bool check_start(struct text_input *text)
{
    const char *name = text->input.name;
    struct slice bytes = input_unread(&text->input);
    const struct signature *signature = signature_of(bytes);
    if (signature)
        return error_set("%s is %s, not UTF-8 text: pass it through %s%s", name, signature->what,
                         signature->command, signature->suffix ? " -dc" : "");
    if (unmarked_utf16(bytes))
        return error_set("%s is UTF-16, not UTF-8 text: pass it through iconv -f %s -t UTF-8", name,
                         unmarked_utf16(bytes));
    struct slice rest = bytes;
    struct slice first_line = slice_trim(slice_cut(&rest, '\n'));
    if (!rest.size && memchr(first_line.data, '\r', first_line.size))
        return error_set("%s ends its lines with CR alone: pass it through tr '\\r' '\\n'", name);
    if (slice_starts_with(bytes, "\xEF\xBB\xBF"))
        input_consume(&text->input, 3);
    text->checked = true;
    return true;
}

static void show_progress(struct text_input *text, bool done)
{
    if (done && text->progress_shown)
        fputs("\033[K", stderr);
    text->progress_shown &= !done;
    if (done || text->next_progress == NEVER || clock_steady() < text->next_progress)
        return;
    text->next_progress = clock_steady() + SECOND / 4;
    text->progress_shown = true;
    double position = (double)lseek(text->stored_descriptor, 0, SEEK_CUR);
    fprintf(stderr, "%s: %.0f%% of %.0f MB\033[K\r", program_name(),
            100 * position /
                (double)(text->input.pause_at ? text->input.pause_at : text->input.file_size),
            (double)text->input.file_size / 1e6);
}

static bool finish_decompressor(struct text_input *text)
{
    int status = 0;
    if (text->decompressor)
        waitpid(text->decompressor, &status, 0);
    text->decompressor = 0;
    return status == 0 || error_set("%s: %s could not decompress all of it", text->input.name,
                                    text->decompressor_name);
}

static enum step read_more(struct text_input *text, int64_t deadline)
{
    struct input *input = &text->input;
    enum step step = input_fill(input, deadline);
    show_progress(text, step == STEP_END);
    if (text->searched > input_unread(input).size)
        text->searched = 0;
    if (step != STEP_END)
        return step;
    if (!finish_decompressor(text))
        return STEP_FAILED;
    struct slice unread = input_unread(input);
    if (!unread.size || unread.data[unread.size - 1] == '\n')
        return STEP_END;
    buffer_add_byte(&input->bytes, '\n');
    return STEP_READY;
}

/* Indexes the unread bytes as the present run. Fails if its first new line is too long. */
static bool index_lines(struct text_input *text, size_t kept)
{
    struct slice unread = input_unread(&text->input);
    array_reserve(&text->ends, unread.size - text->searched + 1 + SPLIT_SLACK);
    text->ends.items[0] = UINT32_MAX; /* NOLINT(*NullDereference): just reserved */
    size_t count =
        text->kernel->line_ends(unread.data, text->searched, unread.size, text->ends.items + 1);
    text->lines = (struct line_run){unread.data, text->ends.items + 1, 0, count};
    text->searched = count ? 0 : unread.size;
    size_t end = count > kept ? text->ends.items[kept + 1] : unread.size;
    if (end - (uint32_t)(text->ends.items[kept] + 1) <= TEXT_LINE_LIMIT)
        return true;
    return error_set("%s: line %" PRIu64 " is longer than the limit of 16 MiB", text->input.name,
                     text_input_line_number(text, kept));
}

enum step text_input_fill(struct text_input *text, int64_t deadline)
{
    size_t used = text->lines.next;
    size_t kept = text->lines.count - used;
    if (used)
        input_consume(&text->input, (size_t)text->ends.items[used] + 1);
    text->lines_before += used;
    /* Bytes may have been read before we took the input over. */
    bool pending = !text->ends.items && input_unread(&text->input).size;
    for (;; pending = false) {
        enum step step = pending ? STEP_READY : read_more(text, deadline);
        struct slice unread = input_unread(&text->input);
        bool decisive = unread.size >= 16 || memchr(unread.data, '\n', unread.size);
        if (!text->checked && decisive) {
            text->searched = 0;
            if (!check_start(text))
                return STEP_FAILED;
        }
        if (!index_lines(text, kept))
            return STEP_FAILED;
        if (step != STEP_READY || text->lines.count > kept)
            return step;
    }
}

void text_input_close(struct text_input *text)
{
    show_progress(text, true);
    if (text->stored_descriptor != text->input.descriptor)
        close(text->stored_descriptor);
    input_close(&text->input);
    finish_decompressor(text);
    array_free(&text->ends);
    *text = (struct text_input){};
}
