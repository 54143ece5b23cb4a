#include "wire/lines.h"

#include "base/clock.h"
#include "base/io/escape.h"
#include "base/io/interrupt.h"
#include "base/number.h"

#include <inttypes.h>

constexpr size_t LONG_LINE = 1 << 22;
constexpr size_t LINE_LIMIT = 1 << 28;
constexpr uint64_t TAIL_LIMIT = UINT64_C(8) << 30;

void lines_begin_header(struct buffer *out, const char *kind, const struct pacing *pacing)
{
    buffer_printf(out, "%s 1 clock=%s window=", kind, stream_clock_names[pacing->clock]);
    if (pacing->window == WINDOW_ALL)
        buffer_add_string(out, "all");
    else
        buffer_add_seconds(out, pacing->window);
    buffer_add_string(out, " slide=");
    buffer_add_seconds(out, pacing->slide);
    buffer_add_string(out, pacing->merged ? " merged=1" : "");
}

void lines_add_origin(struct buffer *out, const struct lines_origin *origin)
{
    if (!origin->state)
        return;
    buffer_add_string(out, origin->is_restored ? " restored=1 state=" : " state=");
    escape_word(out, slice_of(origin->state));
}

void lines_begin_slide(struct buffer *out, const struct slide_line *line)
{
    buffer_add(out, line->slide.place == SLIDE_EXTRA ? "after" : "slide", 5);
    buffer_add_string(out, " time=");
    buffer_add_seconds(out, line->slide.time);
    lines_add_count(out, " updates=", line->slide.updates);
    if (line->slide.late) {
        lines_add_count(out, " late=", line->slide.late);
        buffer_add_string(out, " lateness=");
        buffer_add_seconds(out, line->slide.lateness);
    }
    if (line->skipped)
        lines_add_count(out, " skipped=", line->skipped);
    if (line->missing.size) {
        buffer_add_string(out, " missing=");
        buffer_add_slice(out, line->missing);
    }
    if (line->slide.left_out)
        lines_add_count(out, " left_out=", line->slide.left_out);
    if (line->bad)
        lines_add_count(out, " bad=", line->bad);
    if (line->span) {
        buffer_add_string(out, " span=");
        buffer_add_seconds(out, line->span);
    }
}

void lines_write_end(struct buffer *out)
{
    buffer_add_string(out, "end\n");
}

struct slice lines_field(struct slice fields, const char *name)
{
    struct slice found;
    struct slice value;
    while (lines_take_field(&fields, &found, &value))
        if (slice_is(found, name))
            return value;
    return (struct slice){"", 0};
}

bool lines_malformed(const struct line_reader *reader, const char *what)
{
    return error_set("%s: line %" PRIu64 " is malformed: %s", reader->input.name,
                     reader->line_number, what);
}

static bool parse_length(struct slice fields, const char *name, int64_t *length)
{
    struct slice value = lines_field(fields, name);
    *length = WINDOW_ALL;
    return slice_is(value, "all") || (number_parse_scaled(value, SECOND, length) && *length > 0);
}

bool lines_open(struct line_reader *reader, const char *path, const char *kind, const char *writer,
                struct slice *fields)
{
    *reader = (struct line_reader){.writer = writer, .line_number = 1, .last_time = INT64_MIN};
    if (!input_open(&reader->input, path))
        return false;
    const char *name = reader->input.name;
    enum step step = input_require(&reader->input, 1);
    if (step == STEP_END)
        return error_set_echo("%s: nothing came from %s", name, writer);
    bool could_be = step == STEP_READY && input_unread(&reader->input).data[0] == kind[0];
    if (could_be)
        step = input_line(&reader->input, LINE_LIMIT, fields);
    if (step == STEP_FAILED)
        return false;
    if (!could_be || step == STEP_END || !slice_is(slice_cut(fields, ' '), kind))
        return error_set("%s: this is not the output of %s, which starts with '%s'", name, writer,
                         kind);
    *fields = slice_trim(*fields);
    struct slice version = slice_cut(fields, ' ');
    if (!slice_is(version, "1"))
        return error_set("%s: these lines are of version %.*s, and this release reads version 1",
                         name, SLICE_SHOWN(version));
    struct slice state = lines_field(*fields, "state");
    if (state.size) {
        reader->origin = (struct lines_origin){memory_zeroed(state.size + 1, 1),
                                               lines_field(*fields, "restored").size};
        escape_undo_word(state, reader->origin.state);
    }
    struct pacing *pacing = &reader->pacing;
    pacing->clock = stream_clock_named(lines_field(*fields, "clock"));
    pacing->merged = lines_field(*fields, "merged").size;
    if (pacing->clock == STREAM_CLOCK_COUNT || !parse_length(*fields, "window", &pacing->window) ||
        !parse_length(*fields, "slide", &pacing->slide))
        return lines_malformed(reader, "it needs a clock, a window and a slide");
    return true;
}

/* If the fields start with `key`, takes that field off and gives its value. */
static inline bool take_keyed(struct slice *fields, const char *key, struct slice *value)
{
    if (!slice_starts_with(*fields, key))
        return false;
    *fields = slice_after(*fields, strlen(key));
    *value = slice_cut(fields, ' ');
    return true;
}

/* False only if the field is there and is not a count. */
static inline bool take_count(struct slice *fields, const char *key, uint64_t *count)
{
    struct slice value;
    return !take_keyed(fields, key, &value) || number_parse_count(value, count);
}

static bool parse_slide(struct slice *fields, struct slide_line *line)
{
    struct slide *slide = &line->slide;
    struct slice value;
    bool parsed =
        take_keyed(fields, "time=", &value) && number_parse_scaled(value, SECOND, &slide->time) &&
        slice_starts_with(*fields, "updates=") && take_count(fields, "updates=", &slide->updates) &&
        take_count(fields, "late=", &slide->late) &&
        (!take_keyed(fields, "lateness=", &value) ||
         number_parse_scaled(value, SECOND, &slide->lateness)) &&
        take_count(fields, "skipped=", &line->skipped);
    take_keyed(fields, "missing=", &line->missing);
    return parsed && take_count(fields, "left_out=", &slide->left_out) &&
           take_count(fields, "bad=", &line->bad) &&
           (!take_keyed(fields, "span=", &value) ||
            number_parse_scaled(value, SECOND, &line->span));
}

static enum step put_tail_aside(struct line_reader *reader, const char *start, struct slice *head)
{
    struct input *input = &reader->input;
    struct spool *tail = &reader->tails[++reader->tail_count % 2];
    spool_free(tail);
    reader->head.size = 0;
    buffer_add_slice(&reader->head, slice_between(input_unread(input).data, start));
    input_consume(input, reader->head.size);
    *head = buffer_slice(&reader->head);
    for (enum step step = STEP_READY;; step = input_fill(input, NEVER)) {
        if (step != STEP_READY)
            return step;
        struct slice unread = input_unread(input);
        struct slice rest = unread;
        struct slice piece = slice_cut(&rest, '\n');
        if (spool_size(tail) > TAIL_LIMIT)
            error_record("%s: a list is longer than the limit of 8 GiB", input->name);
        if (spool_size(tail) > TAIL_LIMIT || !spool_write(tail, piece.data, piece.size))
            return STEP_FAILED;
        input_consume(input, unread.size - rest.size);
        if (piece.size < unread.size)
            return STEP_READY;
    }
}

static enum step take_line(struct line_reader *reader, struct slice *line)
{
    for (size_t searched = 0; reader->tail_start;) {
        struct slice unread = input_unread(&reader->input);
        if (unread.size > LINE_LIMIT ||
            memchr(unread.data + searched, '\n', unread.size - searched))
            break;
        size_t size = strlen(reader->tail_start);
        size_t from = searched > LONG_LINE ? searched - size : 0;
        const char *start = unread.size > LONG_LINE ? memmem(unread.data + from, unread.size - from,
                                                             reader->tail_start, size)
                                                    : nullptr;
        if (start)
            return put_tail_aside(reader, start, line);
        searched = unread.size;
        enum step step = input_fill(&reader->input, NEVER);
        if (step != STEP_READY)
            return step;
    }
    return input_line(&reader->input, LINE_LIMIT, line);
}

enum line_step lines_next(struct line_reader *reader, struct slide_line *line, struct slice *fields)
{
    size_t earlier_tails = reader->tail_count;
    enum step step = take_line(reader, fields);
    if (step == STEP_END && (reader->ended || interrupt_signal()))
        return LINE_NO_MORE;
    if (step == STEP_END)
        error_set_echo(
            "%s: the input stops before its end: %s, or a stage before it, failed or was "
            "killed",
            reader->input.name, reader->writer);
    if (step != STEP_READY)
        return LINE_FAILED;
    reader->line_number++;
    *fields = slice_trim(*fields);
    if (!reader->ended && slice_is(*fields, "end")) {
        reader->ended = true;
        return LINE_END;
    }
    *line = (struct slide_line){.slide.place = reader->ended ? SLIDE_EXTRA : SLIDE_USUAL};
    if (reader->tail_count > earlier_tails)
        line->tail = &reader->tails[reader->tail_count % 2];
    bool named = slice_starts_with(*fields, reader->ended ? "after " : "slide ");
    if (named)
        *fields = slice_after(*fields, strlen("slide "));
    if (!named || !parse_slide(fields, line) || line->slide.time <= reader->last_time) {
        lines_malformed(reader, "expected 'slide time=T updates=N', with T rising");
        return LINE_FAILED;
    }
    reader->last_time = line->slide.time;
    return LINE_SLIDE;
}

void lines_close(struct line_reader *reader)
{
    input_close(&reader->input);
    spool_free(&reader->tails[0]);
    spool_free(&reader->tails[1]);
    buffer_free(&reader->head);
    memory_free(reader->origin.state);
}
