/* The half of the record reader that goes from file to file, and settles the layout of each. */
#include "text/read/record_reader.h"

#include "base/clock.h"
#include "base/io/escape.h"
#include "base/number.h"
#include "base/program.h"
#include "text/detect/refusal.h"
#include "text/input/file_server.h"

#include <inttypes.h>

static bool start_recording(struct record_reader *reader, struct slice header)
{
    struct recording *recording = &reader->recording;
    struct slice words = slice_trim(slice_after(header, strlen(TEXT_RECORDS_HEADER)));
    struct slice version = slice_cut(&words, ' ');
    if (!slice_is(version, "1"))
        return error_set("%s: these records are of version %.*s, and this release reads version 1",
                         record_reader_name(reader), SLICE_SHOWN(version));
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
        return error_set("%s: line 1 names no clock", record_reader_name(reader));
    const struct format *format = format_of_text_records(recording->clock != STREAM_UNTIMED);
    return known_layout_set(&reader->reading, format, header, layout) ||
           error_set("%s: records have only the fields time, server and client",
                     record_reader_name(reader));
}

static enum step start_whole_lines(struct record_reader *reader)
{
    const struct text_input *text = &reader->text;
    bool is_all = text->input.ended ||
                  (text->input.is_file && text->input.bytes_read == text->input.file_size);
    if (reader->reading.header == HEADER_ALWAYS)
        reader->detected.header_line = 0;
    if (!refusal_for_pieces_of_json(&text->lines, is_all))
        return STEP_READY;
    error_record("%s: %s", record_reader_name(reader), error_message());
    return STEP_FAILED;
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
            return start_whole_lines(reader);
        if (slice_starts_with(line_run_get(lines, 0), TEXT_RECORDS_HEADER))
            return start_recording(reader, line_run_get(lines, 0)) ? STEP_READY : STEP_FAILED;
        enum detection detection = detect_layout(&reader->reading, lines, &reader->detected);
        if (detection == DETECTED && reader->detected.calendar &&
            !selection_suits_dates(&reader->reading))
            detection = DETECTED_NOTHING;
        if (detection == DETECTED && reader->reading.header == HEADER_ALWAYS &&
            reader->detected.header_line == SIZE_MAX && reader->detected.layout.separator) {
            if (lines->count == 1 && step != STEP_END)
                continue;
            reader->detected.header_line = 0;
        }
        if (detection == DETECTED)
            return STEP_READY;
        if (detection == DETECTED_NO_ROWS && step == STEP_END)
            return STEP_END;
        if (detection == DETECTED_NOT_YET && step == STEP_END && reader->text.has_sections &&
            reader->files.section != NAMES_ABSENT && !reader->reading.part_of) {
            reader->files.sections.items[reader->files.section].has_misfit = true;
            return STEP_END;
        }
        if (detection == DETECTED_NO_ROWS)
            error_record("there is no row in its first 16 MiB");
        if (detection == DETECTED_NOTHING || step == STEP_END ||
            lines->ends[lines->count - 1] > TEXT_LINE_LIMIT) {
            error_record("%s: %s", record_reader_name(reader), error_message());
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

/* 10.0.0.1 may be the start of 10.0.0.123, but 10.0.0.26 is the start of nothing. */
static bool could_go_on(enum role role, struct slice text)
{
    uint32_t address;
    return role != ROLE_CLIENT || !address_parse_dotted(slice_trim(text), &address) ||
           (address % 256 && address % 256 < 26);
}

/* Nothing tells a last line that was cut off from one that only lacks its newline. */
static void doubt_last_line(struct record_reader *reader)
{
    const struct layout *layout = &reader->detected.layout;
    size_t last = reader->text.lines.count - 1;
    struct slice line =
        splitter_strip(&reader->splitter, layout, line_run_get(&reader->text.lines, last));
    uint64_t number = text_input_line_number(&reader->text, last);
    if (number == 1 || line_is_comment(line) ||
        layout_split(layout, &reader->splitter, line) != SPLIT_DONE)
        return;
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        struct slice text = reader->splitter.record.fields[role];
        if (text.size && slice_end(text) == slice_end(line) &&
            !strchr("\"\r", slice_end(line)[-1]) && *slice_end(line) == '\n' &&
            could_go_on(role, text))
            program_warn("%s: line %" PRIu64 " has no newline; it counts as it stands, but if the "
                         "input was cut off there, '%.*s' is not whole",
                         record_reader_name(reader), number, SLICE_SHOWN(text));
    }
}

static void split_ahead(struct record_reader *reader, enum step step)
{
    if (step == STEP_READY && reader->text.lacked_newline && !reader->whole_lines &&
        reader->text.lines.count) {
        doubt_last_line(reader);
        reader->text.lacked_newline = false;
    }
    reader->splitter.found.count = 0;
    reader->splitter.learns = !reader->reading.expression && !reader->reading.strict;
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
    reader->files.asked = asked_fields_start(options);
    reader->files.server_fields = asked_fields_for_server(options);
    selection_parse(&reader->files.selection, options);
    compile_pattern(&reader->files);
}

static void forget_layout(struct record_reader *reader)
{
    splitter_free(&reader->splitter);
    buffer_free(&reader->header);
    buffer_free(&reader->file_server);
    buffer_free(&reader->key);
    buffer_free(&reader->joined_key);
    buffer_free(&reader->joined_group);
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
}

/* A section's namesakes are those that came before it. A part is given its name as it is. */
static void name_file_server(struct record_reader *reader)
{
    const struct layout *layout = &reader->detected.layout;
    const struct file_set *files = &reader->files;
    if (reader->reading.purpose == READ_KEYS
            ? !files->server_fields || !(layout->format->traits & FORMAT_BY_FILE)
            : !layout->pattern && layout_has(layout, ROLE_SERVER))
        return;
    const char *name = record_reader_name(reader);
    char **paths = memory_zeroed(files->sections.count + 1, sizeof *paths);
    for (uint32_t i = 0; i < files->sections.count; i++)
        paths[i] = (char *)names_get(&files->section_names, i).data;
    if (reader->reading.part_of)
        reader->file_server.size =
            escape_undo_word(slice_of(name), buffer_reserve(&reader->file_server, strlen(name)))
                .size;
    else
        file_server_name(&reader->file_server, name,
                         reader->text.has_sections ? paths : files->paths);
    memory_free(paths);
}

static enum step settle_layout(struct record_reader *reader)
{
    enum step step = find_layout(reader);
    if (step == STEP_READY) {
        prepare_for_many_lines(reader);
        name_file_server(reader);
    }
    size_t header = reader->detected.header_line;
    if (step == STEP_READY && header != SIZE_MAX) {
        buffer_add_slice(&reader->header, line_run_get(&reader->text.lines, header));
        reader->text.lines.next = header + 1;
    }
    return step;
}

/* Files that stand for different servers, or whose rows have no times, may be alike by right. */
static enum step check_for_copy(struct record_reader *reader)
{
    struct file_set *files = &reader->files;
    const struct line_run *lines = &reader->text.lines;
    const struct layout *layout = &reader->detected.layout;
    if (!files->options.counts_once || !reader->text.stored || !files->paths[1])
        return STEP_READY;
    size_t first = lines->next;
    while (first < lines->count && line_is_comment(line_run_get(lines, first)))
        first++;
    struct slice row = first < lines->count ? line_run_get(lines, first) : slice_of("");
    bool is_by_file = reader->file_server.size &&
                      (!row.size ||
                       layout_split(layout, &reader->splitter,
                                    splitter_strip(&reader->splitter, layout, row)) != SPLIT_DONE ||
                       field_values_lack_server(&reader->values));
    uint64_t start =
        hash_bytes(row, is_by_file ? hash_bytes(buffer_slice(&reader->file_server), 0) : 0);
    return copies_check(&files->copies, files->paths[files->opened - 1], start,
                        record_reader_is_timed(reader) ||
                            (layout->format && !format_is_generic(layout->format)));
}

static enum step start_file(struct record_reader *reader)
{
    struct file_set *files = &reader->files;
    const struct input *given = files->given;
    struct input input;
    files->given = nullptr;
    if (!given && !input_open(&input, files->paths[files->opened]))
        return STEP_FAILED;
    files->opened++;
    text_input_close(&reader->text);
    forget_layout(reader);
    prepare(reader, &files->options);
    if (!text_input_start(&reader->text, given ? given : &input))
        return STEP_FAILED;
    files->stored &= reader->text.stored;
    reader->text.allows_sections = !reader->whole_lines;
    files->section = NAMES_ABSENT;
    enum step step = settle_layout(reader);
    return step == STEP_READY ? check_for_copy(reader) : step;
}

/* Trades what the reader knows of the layout for what the section does. */
static void swap_layout(struct record_reader *reader, struct section *section)
{
    struct section held = *section;
    section->detected = reader->detected;
    section->header = reader->header;
    section->file_server = reader->file_server;
    reader->detected = held.detected;
    reader->header = held.header;
    reader->file_server = held.file_server;
}

/* The part that follows a file's first lines may be its start again, titles and all. */
static enum step start_part(struct record_reader *reader)
{
    struct line_run *lines = &reader->text.lines;
    size_t header = reader->detected.header_line;
    enum step step = text_input_fill(&reader->text, NEVER);
    reader->text.lines_before = 0;
    if (header < lines->count &&
        slice_equals(line_run_get(lines, header), buffer_slice(&reader->header)))
        lines->next = header + 1;
    return step;
}

static enum step start_section(struct record_reader *reader)
{
    struct file_set *files = &reader->files;
    struct buffer name = {};
    bool is_first = files->section == NAMES_ABSENT;
    struct section *section = is_first ? nullptr : &files->sections.items[files->section];
    if (section && section->has_layout)
        swap_layout(reader, section);
    buffer_add_slice(&name,
                     text_input_next_section(&reader->text, section ? &section->unused : &name));
    buffer_add_byte(&name, 0);
    files->section = names_add(&files->section_names, buffer_slice(&name));
    buffer_free(&name);
    array_extend(&files->sections, files->section_names.count);
    section = &files->sections.items[files->section];

    struct text_input text = reader->text;
    forget_layout(reader);
    prepare(reader, &files->options);
    reader->text = text;
    reader->reading.several_files = reader->reading.part_of != 1;
    if (section->has_layout) {
        swap_layout(reader, section);
        return reader->reading.part_of ? start_part(reader) : STEP_READY;
    }
    if (!reader->reading.part_of)
        text_input_put_back(&reader->text, buffer_slice(&section->unused));
    section->unused.size = 0;
    section->has_misfit = false;
    enum step step = settle_layout(reader);
    section->has_layout = step == STEP_READY;
    for (; step == STEP_READY && is_first && reader->reading.part_of;
         step = text_input_fill(&reader->text, NEVER))
        reader->text.lines.next = reader->text.lines.count;
    return step;
}

static void report_what_was_left_out(struct file_set *files)
{
    for (uint32_t i = 0; i < files->sections.count; i++)
        if (files->sections.items[i].has_misfit)
            program_warn("left out %s, whose lines fit no format",
                         names_get(&files->section_names, i).data);
    bad_lines_report(&files->bad_lines);
    if (files->keyless)
        program_warn("left out %" PRIu64 " record%s with no value at '%s'", files->keyless,
                     files->keyless == 1 ? "" : "s", files->options.keys.items[0]);
    if (files->replies)
        program_warn("left out %" PRIu64 " repl%s from a server to its client", files->replies,
                     files->replies == 1 ? "y" : "ies");
}

enum step record_reader_next_file(struct record_reader *reader)
{
    struct file_set *files = &reader->files;
    enum step step = STEP_END;
    while (step == STEP_END && (reader->text.section_waits || files->paths[files->opened]))
        step = reader->text.section_waits ? start_section(reader) : start_file(reader);
    split_ahead(reader, step);
    if (step != STEP_END)
        return step;
    if (!asked_fields_check(&files->asked, &files->options))
        return STEP_FAILED;
    report_what_was_left_out(files);
    return STEP_END;
}

void record_reader_open_inside(struct record_reader *reader, const struct record_reader *model,
                               const struct input *input)
{
    reader->files = model->files;
    reader->files.bad_lines = (struct bad_lines){.deferred = true};
    reader->files.replies = reader->files.unchosen = reader->files.keyless = 0;
    reader->files.asked = (struct asked_fields){model->files.asked.unseen, UINT32_MAX};
    reader->files.is_copy = true;
    prepare(reader, &model->reading);
    reader->whole_lines = model->whole_lines;
    text_input_start_inside(&reader->text, input);
    reader->detected = model->detected;
    buffer_add_slice(&reader->file_server, buffer_slice(&model->file_server));
    buffer_add_slice(&reader->header, buffer_slice(&model->header));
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
                       record_reader_name(reader));
        return STEP_FAILED;
    }
    return step;
}

void record_reader_close(struct record_reader *reader)
{
    text_input_close(&reader->text);
    forget_layout(reader);
    if (reader->files.is_copy)
        return;
    ARRAY_EACH (section, &reader->files.sections) {
        buffer_free(&section->header);
        buffer_free(&section->file_server);
        buffer_free(&section->unused);
    }
    array_free(&reader->files.sections);
    names_free(&reader->files.section_names);
    array_free(&reader->files.copies.earlier);
    names_free(&reader->files.asked.present);
    selection_free(&reader->files.selection);
    log_format_free(&reader->files.log_format);
}
