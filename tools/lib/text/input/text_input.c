#include "text/input/text_input.h"

#include "base/clock.h"
#include "base/io/output.h"
#include "base/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* Files that are not UTF-8 text, by their first bytes. */
static const struct signature {
    struct slice start;
    const char *what, *command;
} signatures[] = {
    {{"\x1F\x8B", 2}, "gzip data", "gzip -dc"},
    {{"\x28\xB5\x2F\xFD", 4}, "zstd data", "zstd -dc"},
    {{"\xFD\x37zXZ", 5}, "xz data", "xz -dc"},
    {{"BZh91AY&SY", 10}, "bzip2 data", "bzip2 -dc"},
    {{"PAR1\x15", 5}, "a Parquet file", "a tool that writes CSV, such as duckdb -csv"},
    {{"Obj\1", 4}, "an Avro file", "avro-tools tojson"},
    {{"SQLite format 3", 15}, "an SQLite database", "sqlite3 -csv -header"},
    {{"\xD4\xC3\xB2\xA1", 4}, "a packet capture", "zeek -r"},
    {{"\n\r\r\n", 4}, "a packet capture", "zeek -r"},
    {{"\x0C\xA5", 2}, "nfdump's binary format", "nfdump -o csv -r"},
    {{"LPKSHHRH", 8}, "a systemd journal", "journalctl --file"},
    {{"\xD0\xCF\x11\xE0", 4}, "an old Excel workbook", "a spreadsheet, and save it as CSV"},
    {{"\xFF\xFE\0\0", 4}, "UTF-32", "iconv -f UTF-32 -t UTF-8"},
    {{"\0\0\xFE\xFF", 4}, "UTF-32", "iconv -f UTF-32 -t UTF-8"},
    {{"\xFF\xFE", 2}, "UTF-16", "iconv -f UTF-16 -t UTF-8"},
    {{"\xFE\xFF", 2}, "UTF-16", "iconv -f UTF-16 -t UTF-8"},
    {{"PK\3\4", 4}, "a zip archive or a spreadsheet", "unzip -p, or save it as CSV"},
    {{"\211CMSREC", 7}, "binary records", "cms-sketch, which takes them as they are"},
    {{"\211CMSEXP", 7}, "an export", "cms-sketch, which takes it as it is"},
    {{"\211CMSTOP", 7}, "a saved list of keys", "cms-topk --merge"},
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

void text_input_start_inside(struct text_input *text, const struct input *input)
{
    *text = (struct text_input){
        .input = *input,
        .stored = input->is_file,
        .kernel = CPU_CHOOSE(scan_kernel),
        .checked = true,
        .is_unindexed = true,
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
    bool is_fresh = text->stored && input->descriptor != STDIN_FILENO && !input->bytes_read;
    return !is_fresh || decompress_start(&text->input, &text->decompression);
}

/* ASCII in UTF-16 has a NUL in every other byte. */
static const char *unmarked_utf16(struct slice bytes)
{
    const char *at = bytes.data;
    if (bytes.size >= 4 && at[0] && !at[1] && at[2] && !at[3])
        return "UTF-16LE";
    return bytes.size >= 4 && !at[0] && at[1] && !at[2] && at[3] ? "UTF-16BE" : nullptr;
}

/* It goes by the first line. A run of NULs counts once: a log that was truncated under its writer
 * has one. */
static bool is_binary(struct slice bytes)
{
    size_t controls = 0;
    size_t size = bytes.size < 1024 ? bytes.size : 1024;
    for (size_t at = 1; at < size && (at < 16 || bytes.data[at] != '\n'); at++)
        controls += (unsigned char)bytes.data[at] < '\a' && (bytes.data[at] || bytes.data[at - 1]);
    return controls > 4 && 128 * controls > size;
}

constexpr char SECTION_START[] = "==> ";
constexpr char SECTION_END[] = " <==";

/* The first whole line that starts a section, or none. */
static struct slice find_section(struct slice text)
{
    for (struct slice rest = text; rest.size;) {
        const char *start = memmem(rest.data, rest.size, SECTION_START, strlen(SECTION_START));
        if (!start)
            break;
        rest = slice_between(start, slice_end(text));
        struct slice line = slice_cut(&rest, '\n');
        if ((start == text.data || start[-1] == '\n') && slice_end(line) < slice_end(text) &&
            line.size > 2 * strlen(SECTION_END) &&
            !memcmp(slice_end(line) - strlen(SECTION_END), SECTION_END, strlen(SECTION_END)))
            return line;
    }
    return (struct slice){};
}

static bool check_start(struct text_input *text)
{
    const char *name = text->input.name;
    struct slice bytes = input_unread(&text->input);
    const struct signature *signature = signature_of(bytes);
    if (signature)
        return error_set("%s is %s, not UTF-8 text: pass it through %s", name, signature->what,
                         signature->command);
    if (unmarked_utf16(bytes))
        return error_set("%s is UTF-16, not UTF-8 text: pass it through iconv -f %s -t UTF-8", name,
                         unmarked_utf16(bytes));
    if (is_binary(bytes))
        return error_set("%s is %s, not UTF-8 text", name,
                         bytes.size > 262 && !memcmp(bytes.data + 257, "ustar", 5) ? "a tar archive"
                                                                                   : "binary data");
    struct slice rest = bytes;
    struct slice first_line = slice_trim(slice_cut(&rest, '\n'));
    if (!rest.size && memchr(first_line.data, '\r', first_line.size))
        return error_set("%s ends its lines with CR alone: pass it through tr '\\r' '\\n'", name);
    if (slice_starts_with(bytes, "\xEF\xBB\xBF"))
        input_consume(&text->input, 3);
    text->has_sections = text->allows_sections && find_section(bytes).data == bytes.data;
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
    struct decompression *decompression = text->decompression;
    text->decompression = nullptr;
    return !decompression || decompress_finish(decompression);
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
    text->lacked_newline = true;
    return STEP_READY;
}

/* Indexes the unread bytes as the present run. Fails if its first new line is too long. */
static bool index_lines(struct text_input *text, size_t kept)
{
    struct slice unread = input_unread(&text->input);
    struct slice section = text->has_sections ? find_section(unread) : (struct slice){};
    text->section_waits = section.data;
    if (text->section_waits) {
        unread = slice_between(unread.data, section.data);
        text->searched = 0;
    }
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
    bool pending = text->is_unindexed && input_unread(&text->input).size;
    text->is_unindexed = false;
    for (;; pending = false) {
        enum step step = text->section_waits ? STEP_END
                         : pending           ? STEP_READY
                                             : read_more(text, deadline);
        struct slice unread = input_unread(&text->input);
        bool decisive = (unread.size >= 16 && !slice_starts_with(unread, SECTION_START)) ||
                        memchr(unread.data, '\n', unread.size);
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

struct slice text_input_next_section(struct text_input *text, struct buffer *unused)
{
    struct slice unread = input_unread(&text->input);
    struct slice line = find_section(unread);
    if (!line.data)
        unreachable();
    buffer_add_slice(unused, slice_between(unread.data, line.data));
    input_consume(&text->input, (size_t)(slice_end(line) + 1 - unread.data));
    text->lines_before += text->lines.count + 1;
    text->lines.next = text->lines.count = 0;
    text->section_waits = false;
    text->is_unindexed = true;
    return slice_between(line.data + strlen(SECTION_START), slice_end(line) - strlen(SECTION_END));
}

void text_input_put_back(struct text_input *text, struct slice lines)
{
    struct buffer *bytes = &text->input.bytes;
    buffer_reserve(bytes, lines.size);
    char *start = bytes->data + text->input.start;
    memmove(start + lines.size, start, bytes->size - text->input.start + READ_SLACK);
    memcpy(start, lines.data, lines.size);
    bytes->size += lines.size;
    for (size_t at = 0; at < lines.size; at++)
        text->lines_before -= lines.data[at] == '\n';
}

void text_input_close(struct text_input *text)
{
    show_progress(text, true);
    bool has_own_descriptor = text->stored_descriptor != text->input.descriptor;
    input_close(&text->input);
    finish_decompressor(text);
    if (has_own_descriptor)
        close(text->stored_descriptor);
    array_free(&text->ends);
    *text = (struct text_input){};
}
