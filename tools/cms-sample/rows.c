#include "rows.h"

#include "base/clock.h"
#include "base/output.h"
#include "text/detect.h"
#include "text/text_input.h"

struct table {
    struct sample *sample;
    struct text_input text;
    struct buffer header;
    struct layout layout; /* with a separator only if the file is delimited and has a header */
    struct splitter splitter;
    bool decided;
};

/* With its carriage return, if it has one. */
static struct slice as_it_stands(struct slice line)
{
    return (struct slice){line.data, line.size + (line.data[line.size] == '\r')};
}

/* Waits for a full sample of lines, so that a pipe is judged as a file is. */
static enum step take_header(struct table *table, const struct reading *reading,
                             enum header_rule rule)
{
    struct line_run *lines = &table->text.lines;
    enum step step = STEP_READY;
    while (step == STEP_READY && lines->count < DETECT_SAMPLE &&
           table->text.input.bytes_read < TEXT_LINE_LIMIT)
        step = text_input_fill(&table->text, NEVER);
    if (step == STEP_FAILED || !lines->count)
        return step;
    struct slice first = as_it_stands(line_run_get(lines, 0));
    if (!table->decided && rule != HEADER_NEVER) {
        struct line_run start = *lines;
        struct detected detected;
        start.count = start.count < DETECT_SAMPLE ? start.count : DETECT_SAMPLE;
        bool known = detect_layout(reading, &start, &detected) == DETECTED &&
                     detected.layout.separator && detected.layout.separator != SEPARATOR_BLANKS;
        if (rule == HEADER_ALWAYS || (known && detected.header_line == 0)) {
            buffer_add_slice(&table->header, first);
            buffer_add_slice(&output, first);
            buffer_add_byte(&output, '\n');
            table->layout = known ? detected.layout : table->layout;
        }
    }
    table->decided = true;
    lines->next = table->header.size && slice_equals(first, buffer_slice(&table->header));
    return STEP_READY;
}

/* A quoted field may hold line ends, so then every row has to be looked at. */
static void take_quoted_rows(struct table *table)
{
    struct line_run *lines = &table->text.lines;
    while (lines->next < lines->count) {
        struct slice row = line_run_get(lines, lines->next);
        size_t last = lines->next;
        if (memchr(row.data, '"', row.size) &&
            layout_split_lines(&table->layout, &table->splitter, lines, &last, &row) ==
                SPLIT_OPEN_QUOTE &&
            !table->text.input.ended)
            return;
        sample_offer(table->sample,
                     as_it_stands(slice_between(row.data, slice_end(line_run_get(lines, last)))));
        lines->next = last + 1;
    }
}

static void take_rows(struct table *table)
{
    struct line_run *lines = &table->text.lines;
    if (table->layout.separator && lines->count &&
        memchr(lines->text, '"', lines->ends[lines->count - 1])) {
        take_quoted_rows(table);
        return;
    }
    while ((lines->next += sample_skip(table->sample, lines->count - lines->next)) < lines->count)
        sample_offer(table->sample, as_it_stands(line_run_get(lines, lines->next++)));
}

bool rows_sample(struct sample *sample, const struct reading *reading, enum header_rule rule,
                 char **paths)
{
    static struct table table;
    table.sample = sample;
    do {
        struct input input;
        if (!input_open(&input, *paths) || !text_input_start(&table.text, &input))
            return false;
        enum step step = take_header(&table, reading, rule);
        for (; step == STEP_READY || (step == STEP_END && table.text.lines.count);
             step = text_input_fill(&table.text, NEVER))
            take_rows(&table);
        if (step == STEP_FAILED)
            return false;
        text_input_close(&table.text);
    } while (*paths && *++paths);
    return true;
}
