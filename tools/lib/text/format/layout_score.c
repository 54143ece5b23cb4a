#include "text/format/layout_score.h"

#include "text/format/field_values.h"
#include "text/format/prefix_columns.h"

#include <ctype.h>
#include <stdio.h>

size_t layout_score_take_sample(struct layout_scores *scores, size_t first)
{
    size_t line = first;
    for (scores->sample_count = 0;
         line < scores->lines->count && scores->sample_count < DETECT_SAMPLE; line++) {
        struct slice text = line_run_get(scores->lines, line);
        if (!line_is_empty(text, ',') && !line_is_empty(text, ';') && !line_is_comment(text))
            scores->sample[scores->sample_count++] = line;
    }
    return line;
}

void layout_score_explain(struct layout_scores *scores, int rank)
{
    if (rank <= scores->reason_rank)
        return;
    scores->reason_rank = rank;
    snprintf(scores->reason, sizeof scores->reason, "%s", error_message());
}

static bool is_date(struct slice text)
{
    int64_t time;
    return timestamp_parse(&(struct timestamp_reader){}, text, &time) &&
           timestamp_is_calendar(text, 0);
}

/* A date, or several fields in one, in the server's place shows that a guess is wrong. */
static bool server_is_plausible(struct field_values *values)
{
    struct slice name;
    if (!field_values_server(values, &name))
        return false;
    bool spaced = values->layout->separator == SEPARATOR_BLANKS;
    return values->reading->fields[ROLE_SERVER] ||
           (!is_date(name) && !(spaced && (memchr(name.data, ',', name.size) ||
                                           memchr(name.data, ';', name.size)))) ||
           error_set("'%.*s' does not look like a server", SLICE_SHOWN(name));
}

bool layout_score_is_full_host(struct slice word)
{
    word = slice_trim(word);
    struct slice host = address_without_port(word);
    return host.size && !is_date(word) && isalnum((unsigned char)slice_end(host)[-1]) &&
           (host.size < word.size || memchr(host.data, '.', host.size));
}

/* A log with no header is known by the way in which it writes its fields. */
static bool is_written_as_log(const struct field_values *values, struct slice line)
{
    const struct layout *layout = values->layout;
    const struct read_options *reading = values->reading;
    const struct slice *fields = values->splitter->record.fields;
    unsigned traits = layout->format->traits;
    bool usual_server = !reading->fields[ROLE_SERVER];
    if (reading->purpose == READ_KEYS || reading->format || reading->fields[ROLE_CLIENT])
        return true;
    if (traits & FORMAT_CLIENT_PORT)
        return address_without_port(fields[ROLE_CLIENT]).size < fields[ROLE_CLIENT].size;
    if (traits & FORMAT_FLOWS)
        return usual_server && address_is_written_out(fields[ROLE_SERVER]);
    if (traits & FORMAT_HOST)
        return !usual_server || !layout->columns[ROLE_SERVER] ||
               layout_score_is_full_host(fields[ROLE_SERVER]);
    struct prefix_columns shifts;
    return !usual_server || !prefix_columns_find(layout->format, line, &shifts) ||
           !layout_score_is_full_host(shifts.last_word);
}

/* JSON may leave a field out here and there, and arrays may well be empty. */
static enum reason_rank missing_field(const struct field_values *values)
{
    const struct layout *layout = values->layout;
    bool keys = values->reading->purpose == READ_KEYS;
    for (unsigned field = 0; field < FIELD_KIND; field++) {
        if (!layout_has(layout, field) || values->splitter->record.fields[field].data)
            continue;
        if (layout->separator) {
            error_record("it has too few fields");
            return REASON_SHAPE;
        }
        if (!keys && !strchr(layout->paths[field], '[')) {
            error_record("it has no field '%s'", layout->paths[field]);
            return REASON_CLIENT;
        }
    }
    return REASON_NONE;
}

static enum reason_rank misfit(struct field_values *values, const struct line_run *lines,
                               size_t line, struct detected *candidate)
{
    const struct layout *layout = values->layout;
    bool keys = values->reading->purpose == READ_KEYS;
    bool timed = layout_has(layout, ROLE_TIME);
    struct slice text = line_run_get(lines, line);
    known_layout_shift(values->reading, text, &candidate->layout);
    if (layout_split_lines(layout, values->splitter, lines, &line, &text) != SPLIT_DONE)
        return REASON_SHAPE;
    if (layout_is_other_kind(layout, values->splitter->record.fields[FIELD_KIND]) && !keys) {
        error_record("it is not from an access log");
        return REASON_SHAPE;
    }
    enum reason_rank missing = missing_field(values);
    if (missing)
        return missing;
    bool fixed_log = layout->format->columns && !(layout->format->traits & FORMAT_GENERIC);
    if (fixed_log && !is_written_as_log(values, text)) {
        error_record("it is not as in a log of this format");
        return REASON_SHAPE;
    }
    if (!keys && layout_has(layout, ROLE_SERVER) && !server_is_plausible(values))
        return REASON_SHAPE;

    int64_t time = 0;
    uint32_t address;
    bool timely = !timed || field_values_time(values, &time);
    if (!timely)
        error_record("%s (see --time and --time-format)", error_message());
    if (!keys && !field_values_client(values, &address, &text)) {
        error_record("%s (see --client and --text-clients)", error_message());
        return timely ? REASON_CLIENT : REASON_SHAPE;
    }
    if (!timely)
        return REASON_TIME;
    bool calendar =
        timed && timestamp_is_calendar(layout_text(layout, values->splitter, ROLE_TIME), time);
    candidate->calendar |= calendar;
    candidate->latest = time;

    return fixed_log && timed && !calendar ? REASON_SHAPE : REASON_NONE;
}

size_t layout_score(struct layout_scores *scores, const struct read_options *reading,
                    struct detected *candidate)
{
    struct field_values values = {reading, &candidate->layout, &scores->splitter,
                                  .times.format = reading->time_format};
    bool has_header = candidate->header_line != SIZE_MAX;
    size_t fits = 0;
    for (size_t i = 0; i < scores->sample_count; i++) {
        size_t line = scores->sample[i];
        if (has_header && line <= candidate->header_line)
            continue;
        enum reason_rank rank = misfit(&values, scores->lines, line, candidate);
        fits += !rank;
        if (rank && reading == scores->reading) {
            error_record("line %zu: %s", line + 1, error_message());
            layout_score_explain(
                scores,
                (int)rank + (has_header || !candidate->layout.separator ? REASON_NAMED : 0));
        }
    }
    buffer_free(&values.label);
    return fits;
}

void layout_score_enter(struct layout_scores *scores, struct detected candidate)
{
    size_t score = layout_score(scores, scores->reading, &candidate);
    /* Any text is a key, so a header that names it needs no row to bear it out. */
    score += scores->reading->purpose == READ_KEYS && scores->sample_count == 1 &&
             candidate.header_line == scores->sample[0] &&
             !layout_has(&candidate.layout, ROLE_TIME);
    if (score > scores->best_score) {
        scores->best = candidate;
        scores->best_score = score;
    }
}

bool layout_score_has_server(struct layout_scores *scores, const struct layout *layout,
                             const char *name)
{
    for (size_t i = 0; i < scores->sample_count; i++) {
        struct slice line = line_run_get(scores->lines, scores->sample[i]);
        if (layout_split(layout, &scores->splitter, line) == SPLIT_DONE &&
            slice_is(layout_text(layout, &scores->splitter, ROLE_SERVER), name))
            return true;
    }
    return false;
}
