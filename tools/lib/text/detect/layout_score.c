#include "text/detect/layout_score.h"

#include "text/format/field_values.h"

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

/* A date, or several fields in one, in the server's place shows that a guess is wrong. */
static bool server_is_plausible(struct field_values *values)
{
    struct slice name;
    if (!field_values_server(values, &name))
        return false;
    bool spaced = values->layout->separator == SEPARATOR_BLANKS;
    return values->reading->fields[ROLE_SERVER] ||
           (!timestamp_is_date(name) && !(spaced && (memchr(name.data, ',', name.size) ||
                                                     memchr(name.data, ';', name.size)))) ||
           error_set("'%.*s' does not look like a server", SLICE_SHOWN(name));
}

/* A log with no header is known by the way in which it writes its fields. */
static bool is_written_as_log(const struct field_values *values)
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
        return !usual_server ||
               address_is_written_out(layout_text(layout, values->splitter, ROLE_SERVER));
    /* Two addresses at the start may be a host and its client, or a client and its proxy. */
    struct slice server = fields[ROLE_SERVER];
    return !usual_server || server.data != values->splitter->record.body.data ||
           !address_parse_dotted(server, &(uint32_t){});
}

/* From 2000 to 2050. */
static size_t decimals_as_days(struct slice text, int64_t time)
{
    slice_cut(&text, memchr(text.data, ',', text.size) ? ',' : '.');
    return time >= 36526 * SECOND && time < 54789 * SECOND ? text.size : 0;
}

/* JSON may leave a field out here and there, and arrays may well be empty. */
static enum reason_rank missing_field(const struct field_values *values)
{
    const struct layout *layout = values->layout;
    bool keys = values->reading->purpose == READ_KEYS;
    for (unsigned field = 0; field < FIELD_KIND; field++) {
        if (!layout_has(layout, field) || values->splitter->record.fields[field].data)
            continue;
        const char *asked = field < ROLE_COUNT ? values->reading->fields[field] : nullptr;
        if (layout->pattern &&
            (field == ROLE_SERVER || (keys && asked && !strcmp(asked, "server"))))
            continue;
        if (layout->separator || layout->pattern) {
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
    struct slice text = splitter_strip(values->splitter, layout, line_run_get(lines, line));
    if (layout_split_lines(layout, values->splitter, lines, &line, &text) != SPLIT_DONE)
        return REASON_SHAPE;
    if (layout_is_other_kind(layout, values->splitter) && !keys) {
        error_record("it is not from an access log");
        return REASON_SHAPE;
    }
    enum reason_rank missing = missing_field(values);
    if (missing)
        return missing;
    bool fixed_log =
        (layout->format->columns || layout->pattern) && !format_is_generic(layout->format);
    if (fixed_log && !is_written_as_log(values)) {
        error_record("it is not as in a log of this format");
        return REASON_SHAPE;
    }
    if (!keys && !field_values_lack_server(values) && !server_is_plausible(values))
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
    text = timed ? layout_text(layout, values->splitter, ROLE_TIME) : slice_of("");
    bool calendar = timed && timestamp_is_calendar(text, time);
    size_t decimals = decimals_as_days(text, time);
    candidate->decimals = decimals > candidate->decimals ? decimals : candidate->decimals;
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
                (int)rank + (has_header || layout_is_json(&candidate->layout) ? REASON_NAMED : 0));
        }
    }
    buffer_free(&values.label);
    return fits;
}

bool layout_score_enter(struct layout_scores *scores, struct detected candidate)
{
    size_t score = layout_score(scores, scores->reading, &candidate);
    /* Any text is a key, so a header that names it needs no row to bear it out. */
    score += scores->reading->purpose == READ_KEYS && scores->sample_count == 1 &&
             candidate.header_line == scores->sample[0] &&
             !layout_has(&candidate.layout, ROLE_TIME);
    /* Lines that fit a particular format fit a looser one too, and a few odd lines only that. */
    const struct format *best = scores->best.layout.format;
    bool is_looser =
        best && (best->traits & FORMAT_PROXY ||
                 (!format_is_generic(best) && format_is_generic(candidate.layout.format)));
    if (score <= (is_looser ? 4 : 1) * scores->best_score)
        return false;
    scores->best = candidate;
    scores->best_score = score;
    return true;
}

bool layout_score_any(struct layout_scores *scores, const struct layout *layout, enum role role,
                      bool (*test)(struct slice text))
{
    for (size_t i = 0; i < scores->sample_count; i++) {
        struct slice line = splitter_strip(&scores->splitter, layout,
                                           line_run_get(scores->lines, scores->sample[i]));
        if (layout_split(layout, &scores->splitter, line) == SPLIT_DONE &&
            scores->splitter.record.fields[role].data &&
            test(layout_text(layout, &scores->splitter, role)))
            return true;
    }
    return false;
}
