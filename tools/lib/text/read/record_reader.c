#include "text/read/record_reader.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/program.h"

#include <inttypes.h>

bool record_reader_reject(struct record_reader *reader)
{
    uint64_t number = text_input_line_number(&reader->text, reader->line_index);
    if (reader->reading.strict)
        return error_set("%s: line %" PRIu64 ": %s", record_reader_name(reader), number,
                         error_message());
    bad_lines_add(&reader->files.bad_lines, record_reader_name(reader), number, error_message());
    return true;
}

/* Ends a line that a lost connection may have cut short. */
#define CANCEL "\x18"

/* READER_DRAINED stands for a comment of no consequence. */
static enum reader_step heed_comment(struct record_reader *reader, struct slice line)
{
    struct layout *layout = &reader->detected.layout;
    struct recording *recording = &reader->recording;
    const char *directive = layout->format->directive;
    if (directive && line.size > strlen(directive) && slice_starts_with(line, directive)) {
        bool was_timed = layout_has(layout, ROLE_TIME);
        if (known_layout_set(&reader->reading, layout->format, line, layout) &&
            was_timed == layout_has(layout, ROLE_TIME))
            return READER_DRAINED;
        error_record("%s: line %" PRIu64 ": the columns change, and one that is needed goes",
                     record_reader_name(reader),
                     text_input_line_number(&reader->text, reader->line_index));
        return READER_FAILED;
    }
    if (recording->present && slice_starts_with(line, TEXT_RECORDS_BAD))
        number_parse_count(slice_after(line, strlen(TEXT_RECORDS_BAD)), &recording->bad);
    recording->ended |= slice_is(line, TEXT_RECORDS_END);
    if (recording->present && slice_starts_with(line, TEXT_RECORDS_TIME) &&
        number_parse_scaled(slice_after(line, strlen(TEXT_RECORDS_TIME)), SECOND, &recording->time))
        return READER_MARK;
    return READER_DRAINED;
}

/* A key may well start with #, as a colour or a hashtag does. */
static bool is_comment(const struct record_reader *reader, struct slice line)
{
    const struct layout *layout = &reader->detected.layout;
    if (!line_is_comment(line))
        return false;
    line = slice_trim(line);
    return reader->reading.purpose != READ_KEYS || !layout->separator ||
           layout->format->directive || line.size == 1 || is_blank(line.data[1]) ||
           (layout->column_count > 1 && !memchr(line.data, layout->separator, line.size));
}

static bool is_no_record(struct record_reader *reader, struct slice line)
{
    const struct layout *layout = &reader->detected.layout;
    if (layout->format->trailer && slice_is(line, layout->format->trailer))
        reader->trailer_lines = 3;
    bool in_trailer = reader->trailer_lines > 0;
    reader->trailer_lines -= in_trailer;
    return in_trailer || slice_is(line, CANCEL) || line_is_empty(line, layout->separator) ||
           (layout->column_count != 1 &&
            slice_equals(reader->splitter.record.whole, buffer_slice(&reader->header)));
}

/* A known log's JSON may have other keys for IPv6, or after an upgrade. */
static enum split look_again(struct record_reader *reader, struct slice line)
{
    struct layout *layout = &reader->detected.layout;
    struct layout fresh = *layout;
    struct names paths = {};
    layout_read_paths(&reader->splitter, line, &paths);
    layout_resolve(&fresh, &paths, reader->reading.fields);
    names_free(&paths);
    if (memcmp(fresh.columns, layout->columns, ROLE_COUNT * sizeof *fresh.columns) == 0) {
        memcpy(layout->paths, fresh.paths, ROLE_COUNT * sizeof *fresh.paths);
        reader->splitter.found.count = 0;
    }
    return layout_split(layout, &reader->splitter, line);
}

/* Among keys too, a line with no server of its own is its container's or its file's. */
static void fill_in_server(struct record_reader *reader)
{
    struct record *record = &reader->splitter.record;
    for (unsigned left = reader->files.server_fields; left; left &= left - 1) {
        struct slice *field = &record->fields[__builtin_ctz(left)];
        if (!field->data)
            *field =
                record->container.data ? record->container : buffer_slice(&reader->file_server);
    }
}

static enum split split_record(struct record_reader *reader, struct slice line)
{
    const struct layout *layout = &reader->detected.layout;
    if (line.size && slice_end(line)[-1] == *CANCEL) {
        error_record("it was cut off when the connection was lost");
        return SPLIT_BAD;
    }
    struct line_run *lines = &reader->text.lines;
    size_t last = reader->line_index;
    enum split split = layout_split_lines(layout, &reader->splitter, lines, &last, &line);
    lines->next = last + 1;
    reader->line = slice_between(reader->splitter.record.whole.data, slice_end(line));
    if (split == SPLIT_DONE && !reader->splitter.record.fields[ROLE_CLIENT].data &&
        layout->own_client && layout_is_json(layout) &&
        !layout_is_other_kind(layout, &reader->splitter))
        return look_again(reader, line);
    if (reader->file_server.size)
        fill_in_server(reader);
    return split;
}

bool record_reader_server(struct record_reader *reader, struct slice *name)
{
    if (!field_values_lack_server(&reader->values))
        return field_values_server(&reader->values, name);
    *name = reader->splitter.record.container;
    if (!name->data || reader->reading.fields[ROLE_SERVER])
        *name = reader->file_server.size ? buffer_slice(&reader->file_server) : slice_of("-");
    return true;
}

static enum match test_condition(struct record_reader *reader, unsigned number)
{
    const struct condition *condition = &reader->files.selection.conditions[number];
    const struct layout *layout = &reader->detected.layout;
    struct slice text;
    if (condition->role == ROLE_CLIENT)
        text = layout_bare_client(layout, layout_text(layout, &reader->splitter, ROLE_CLIENT));
    else if (condition->role == ROLE_COUNT)
        text = layout_text(layout, &reader->splitter, FIELD_TESTED + number);
    else if (!record_reader_server(reader, &text))
        return MATCH_GAVE_UP;
    return condition_test(condition, &reader->splitter.matcher, text);
}

/* One that cannot be tested is given up on, as a bad line. */
static enum match is_wanted(struct record_reader *reader)
{
    const struct selection *selection = &reader->files.selection;
    if (reader->reading.purpose == READ_REQUESTS) {
        if (layout_is_other_kind(&reader->detected.layout, &reader->splitter))
            return MATCH_NO;
        if (field_values_is_reply(&reader->values)) {
            reader->files.replies++;
            return MATCH_NO;
        }
    }
    enum match match = MATCH_YES;
    for (unsigned i = 0; match == MATCH_YES && i < selection->condition_count; i++)
        match = test_condition(reader, i);
    int64_t time;
    if (match == MATCH_YES && read_chooses_by_time(&reader->reading))
        match = field_values_time(&reader->values, &time) ? selection_takes_time(selection, time)
                                                          : MATCH_GAVE_UP;
    reader->files.unchosen += match == MATCH_NO;
    return match;
}

/* A stream may never end, so it cannot wait for the error at its end. */
static void watch_asked_fields(struct record_reader *reader)
{
    constexpr uint64_t TELLING_RECORDS = 1000;
    struct file_set *files = &reader->files;
    asked_fields_note(&files->asked, &files->options, &reader->detected.layout, &reader->splitter);
    if (files->asked.records == TELLING_RECORDS && !files->stored &&
        !asked_fields_check(&files->asked, &files->options))
        program_warn("so far %s", error_message());
}

enum reader_step record_reader_next(struct record_reader *reader)
{
    struct line_run *lines = &reader->text.lines;
    while (lines->next < lines->count) {
        reader->line_index = lines->next++;
        struct slice line = line_run_get(lines, reader->line_index);
        reader->line = line;
        reader->is_bad = false;
        if (reader->whole_lines)
            return READER_RECORD;
        while (line.size && !line.data[0]) /* where a log was truncated under its writer */
            line = slice_after(line, 1);
        if (slice_starts_with(line, "\xEF\xBB\xBF")) /* where files were joined */
            line = slice_after(line, 3);
        line = splitter_strip(&reader->splitter, &reader->detected.layout, line);
        if (is_comment(reader, line)) {
            enum reader_step step = heed_comment(reader, slice_trim(line));
            if (step != READER_DRAINED)
                return step;
            continue;
        }
        if (is_no_record(reader, line))
            continue;
        enum split split = split_record(reader, line);
        if (UNLIKELY(reader->files.asked.unseen) && split == SPLIT_DONE)
            watch_asked_fields(reader);
        enum match wanted = split == SPLIT_DONE ? is_wanted(reader) : MATCH_GAVE_UP;
        if (wanted == MATCH_YES)
            return READER_RECORD;
        if (wanted == MATCH_NO)
            continue;
        if (split == SPLIT_OPEN_QUOTE && !text_input_has_ended(&reader->text)) {
            lines->next = reader->line_index;
            break;
        }
        if (!record_reader_reject(reader))
            return READER_FAILED;
        /* Among keys it is still a record, one with no key, so that answers stay in step. */
        if (reader->reading.purpose == READ_KEYS && !reader->reading.where.count &&
            !layout_has(&reader->detected.layout, ROLE_TIME)) {
            memset(reader->splitter.record.fields, 0, sizeof reader->splitter.record.fields);
            reader->splitter.record.more.count = 0;
            reader->line = reader->splitter.record.whole;
            reader->is_bad = true;
            return READER_RECORD;
        }
    }
    return READER_DRAINED;
}
