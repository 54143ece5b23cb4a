#include "text/read/record_reader.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/program.h"
#include "text/input/file_server.h"

#include <inttypes.h>

static const char *name_of(const struct record_reader *reader)
{
    return reader->text.input.name;
}

static bool start_recording(struct record_reader *reader, struct slice header)
{
    struct recording *recording = &reader->recording;
    struct slice words = slice_trim(slice_after(header, strlen(TEXT_RECORDS_HEADER)));
    struct slice version = slice_cut(&words, ' ');
    if (!slice_is(version, "1"))
        return error_set("%s: these records are of version %.*s, and this release reads version 1",
                         name_of(reader), SLICE_SHOWN(version));
    *recording = (struct recording){.present = true, .clock = STREAM_CLOCK_COUNT};
    while (words.size) {
        struct slice value = slice_cut(&words, ' ');
        struct slice key = slice_cut(&value, '=');
        if (slice_is(key, "clock"))
            recording->clock = stream_clock_named(value);
        reader->reading.text_clients |= slice_is(key, "clients") && slice_is(value, "text");
        if (slice_is(key, "lateness") &&
            (!number_parse_scaled(value, SECOND, &recording->lateness) || recording->lateness < 0))
            recording->lateness = 0;
    }
    struct layout *layout = &reader->detected.layout;
    layout->separator = ',';
    reader->detected.header_line = 0;
    reader->detected.calendar = recording->clock == STREAM_CALENDAR;
    if (recording->clock == STREAM_CLOCK_COUNT)
        return error_set("%s: line 1 names no clock", name_of(reader));
    const struct format *format = format_of_text_records(recording->clock != STREAM_UNTIMED);
    return known_layout_set(&reader->reading, format, header, layout) ||
           error_set("%s: records have only the fields time, server and client", name_of(reader));
}

/* On a live stream this settles for the first line that makes sense, since the next may be long in
 * coming. */
static enum step find_layout(struct record_reader *reader)
{
    const struct line_run *lines = &reader->text.lines;
    for (;;) {
        enum step step = text_input_fill(&reader->text, NEVER);
        if (step == STEP_FAILED || !lines->count)
            return step;
        if (reader->whole_lines)
            return STEP_READY;
        if (slice_starts_with(line_run_get(lines, 0), TEXT_RECORDS_HEADER))
            return start_recording(reader, line_run_get(lines, 0)) ? STEP_READY : STEP_FAILED;
        enum detection detection = detect_layout(&reader->reading, lines, &reader->detected);
        if (detection == DETECTED && reader->detected.calendar &&
            !selection_suits_dates(&reader->reading))
            detection = DETECTED_NOTHING;
        if (detection == DETECTED)
            return STEP_READY;
        if (detection == DETECTED_NO_ROWS && step == STEP_END)
            return STEP_END;
        if (detection == DETECTED_NO_ROWS)
            error_record("there is no row in its first 16 MiB");
        if (detection == DETECTED_NOTHING || step == STEP_END ||
            lines->ends[lines->count - 1] > TEXT_LINE_LIMIT) {
            error_record("%s: %s", name_of(reader), error_message());
            return STEP_FAILED;
        }
    }
}

static void prepare(struct record_reader *reader, const struct read_options *reading)
{
    *reader = (struct record_reader){reader->files, *reading};
    reader->values = (struct field_values){&reader->reading, &reader->detected.layout,
                                           &reader->splitter, .times.format = reading->time_format};
    reader->detected.header_line = SIZE_MAX;
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        reader->detected.layout.columns[field] = NO_COLUMN;
    const char **fields = reader->reading.fields;
    bool has_no_time = fields[ROLE_TIME] && strcmp(fields[ROLE_TIME], FIELD_NONE) == 0;
    reader->reading.untimed |= has_no_time;
    if (reader->reading.untimed)
        fields[ROLE_TIME] = !read_chooses_by_time(reading) ? FIELD_NONE
                            : has_no_time                  ? nullptr
                                                           : fields[ROLE_TIME];
    if (reading->purpose != READ_KEYS)
        return;
    /* Keys have no usual fields, and with none asked for, a line is a key whatever its format. */
    reader->whole_lines = !reading->format && !read_needs_layout(reading) &&
                          (!fields[ROLE_TIME] || reader->reading.untimed) && !fields[ROLE_SERVER] &&
                          !fields[ROLE_CLIENT];
    for (enum role role = ROLE_SERVER; role <= ROLE_CLIENT; role++)
        fields[role] = fields[role] ? fields[role] : FIELD_NONE;
}

static void split_ahead(struct record_reader *reader, enum step step)
{
    reader->splitter.found.count = 0;
    if (step == STEP_READY && !reader->whole_lines)
        layout_split_ahead(&reader->detected.layout, &reader->splitter, &reader->text.lines);
}

static void compile_pattern(struct file_set *files)
{
    struct read_options *options = &files->options;
    if (!options->log_format && !options->expression)
        return;
    if (options->format || (options->log_format && options->expression))
        program_misuse("give only one of --format, --log-format and --pattern");
    if (options->expression)
        options->pattern = pattern_get(slice_of(options->expression));
    else if (log_format_translate(slice_of(options->log_format), &files->log_format))
        options->pattern = pattern_get(buffer_slice(&files->log_format.expression));
    if (!options->pattern)
        program_misuse("--%s: %s", options->expression ? "pattern" : "log-format", error_message());
    pattern_hasten(options->pattern);
    if (!options->time_format && files->log_format.time_format.size)
        options->time_format = files->log_format.time_format.data;
}

void record_reader_open(struct record_reader *reader, const struct read_options *options,
                        char **operands)
{
    *reader = (struct record_reader){{*options, input_paths(operands), .stored = true}};
    selection_parse(&reader->files.selection, options);
    compile_pattern(&reader->files);
}

static void close_file(struct record_reader *reader)
{
    text_input_close(&reader->text);
    splitter_free(&reader->splitter);
    buffer_free(&reader->header);
    buffer_free(&reader->file_server);
    buffer_free(&reader->key);
    buffer_free(&reader->values.label);
}

/* It is done now, since a second thread may be about to start. */
static void prepare_for_many_lines(struct record_reader *reader)
{
    const struct layout *layout = &reader->detected.layout;
    if (layout->pattern)
        pattern_hasten(layout->pattern);
    if (layout->prefixed)
        line_prefix_prepare(!layout_is_json(layout) || reader->text.lines.text[0] != '{');
    if (reader->reading.purpose == READ_REQUESTS &&
        (layout->pattern || !layout_has(layout, ROLE_SERVER)))
        file_server_name(&reader->file_server, name_of(reader), reader->files.paths);
}

static enum step start_file(struct record_reader *reader, const struct input *input)
{
    close_file(reader);
    prepare(reader, &reader->files.options);
    if (!text_input_start(&reader->text, input))
        return STEP_FAILED;
    enum step step = find_layout(reader);
    if (step == STEP_READY)
        prepare_for_many_lines(reader);
    size_t header = reader->detected.header_line;
    if (step == STEP_READY && header != SIZE_MAX) {
        buffer_add_slice(&reader->header, line_run_get(&reader->text.lines, header));
        reader->text.lines.next = header + 1;
    }
    split_ahead(reader, step);
    return step;
}

enum step record_reader_next_file(struct record_reader *reader)
{
    struct file_set *files = &reader->files;
    enum step step = STEP_END;
    for (; step == STEP_END && files->paths[files->opened]; files->given = nullptr) {
        struct input input;
        const char *path = files->paths[files->opened++];
        if (!files->given && !input_open(&input, path))
            return STEP_FAILED;
        step = start_file(reader, files->given ? files->given : &input);
        files->stored &= reader->text.stored;
    }
    if (step == STEP_END)
        bad_lines_report(&files->bad_lines);
    if (step == STEP_END && files->replies)
        program_warn("left out %" PRIu64 " repl%s from a server to its client", files->replies,
                     files->replies == 1 ? "y" : "ies");
    return step;
}

void record_reader_open_inside(struct record_reader *reader, const struct record_reader *model,
                               const struct input *input)
{
    reader->files = model->files;
    reader->files.bad_lines = (struct bad_lines){.deferred = true};
    reader->files.replies = reader->files.unchosen = 0;
    reader->files.is_copy = true;
    prepare(reader, &model->reading);
    reader->whole_lines = model->whole_lines;
    text_input_start_inside(&reader->text, input);
    reader->detected = model->detected;
    buffer_add_slice(&reader->file_server, buffer_slice(&model->file_server));
    buffer_add_slice(&reader->header, buffer_slice(&model->header));
}

bool record_reader_reject(struct record_reader *reader)
{
    uint64_t number = text_input_line_number(&reader->text, reader->line_index);
    if (reader->reading.strict)
        return error_set("%s: line %" PRIu64 ": %s", name_of(reader), number, error_message());
    bad_lines_add(&reader->files.bad_lines, name_of(reader), number, error_message());
    return true;
}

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
                     name_of(reader), text_input_line_number(&reader->text, reader->line_index));
        return READER_FAILED;
    }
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
    return in_trailer || line_is_empty(line, layout->separator) ||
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

static enum split split_record(struct record_reader *reader, struct slice line)
{
    const struct layout *layout = &reader->detected.layout;
    struct line_run *lines = &reader->text.lines;
    size_t last = reader->line_index;
    enum split split = layout_split_lines(layout, &reader->splitter, lines, &last, &line);
    lines->next = last + 1;
    reader->line = slice_between(reader->splitter.record.whole.data, slice_end(line));
    if (split == SPLIT_DONE && !reader->splitter.record.fields[ROLE_CLIENT].data &&
        layout->own_client && layout_is_json(layout) &&
        !layout_is_other_kind(layout, &reader->splitter))
        return look_again(reader, line);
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

enum reader_step record_reader_next(struct record_reader *reader)
{
    struct line_run *lines = &reader->text.lines;
    while (lines->next < lines->count) {
        reader->line_index = lines->next++;
        struct slice line = line_run_get(lines, reader->line_index);
        reader->line = line;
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
        enum match wanted = split == SPLIT_DONE ? is_wanted(reader) : MATCH_GAVE_UP;
        if (wanted == MATCH_YES)
            return READER_RECORD;
        if (wanted == MATCH_NO)
            continue;
        if (split == SPLIT_OPEN_QUOTE && !reader->text.input.ended) {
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
            return READER_RECORD;
        }
    }
    return READER_DRAINED;
}

enum step record_reader_fill(struct record_reader *reader, int64_t deadline)
{
    enum step step = text_input_fill(&reader->text, deadline);
    split_ahead(reader, step);
    if (step == STEP_END && reader->text.lines.count)
        return STEP_READY; /* lines held for a quote that will now never close */
    const struct recording *recording = &reader->recording;
    if (step == STEP_END && recording->present && !recording->ended && !reader->text.stored &&
        reader->reading.needs_end) {
        error_set_echo("%s: the records stop before their end: the stage that wrote them failed or "
                       "was killed (to replay a recording that was cut short, use cms-parse)",
                       name_of(reader));
        return STEP_FAILED;
    }
    return step;
}

struct slice record_reader_key(struct record_reader *reader)
{
    const struct layout *layout = &reader->detected.layout;
    struct slice key = reader->line;
    if (layout_has(layout, ROLE_CLIENT))
        key = layout_bare_client(layout, layout_text(layout, &reader->splitter, ROLE_CLIENT));
    struct address address;
    if (!reader->reading.client_prefix || !address_parse(key, &address))
        return key;
    selection_widen(&reader->files.selection, &address);
    reader->key.size = 0;
    client_format(&reader->key, address.label_size ? UINT64_MAX : address.ipv4,
                  (struct slice){address.label, address.label_size});
    return buffer_slice(&reader->key);
}

void record_reader_close(struct record_reader *reader)
{
    close_file(reader);
    if (reader->files.is_copy)
        return;
    selection_free(&reader->files.selection);
    log_format_free(&reader->files.log_format);
}
