#include "rows.h"

#include "base/clock.h"
#include "base/io/output.h"

#include "text/read/record_keys.h"

struct sampled_table {
    struct sample *sample;
    struct record_reader reader; /* of whole lines */
    struct buffer header;
    struct layout layout; /* with a separator only if the file is CSV or TSV */
    size_t header_line;
    struct splitter splitter;
    bool decided;

    struct names groups;
    ARRAY(struct sample) samples; /* by group */
    uint64_t records;
};

/* The number of lines at the top that are a header, with what stands above it and any comments
 * below it. Sets table->layout for a delimited file. */
static size_t measure_header(struct sampled_table *table, const struct read_options *reading)
{
    struct line_run start = table->reader.text.lines;
    struct read_options guessing = *reading;
    struct detected detected;
    guessing.guess_header = true;
    guessing.header = HEADER_IF_CLEAR;
    start.count = start.count < DETECT_SAMPLE ? start.count : DETECT_SAMPLE;
    if (reading->header == HEADER_NEVER)
        return 0;
    bool known =
        detect_layout(&guessing, &start, &detected) == DETECTED && detected.layout.separator;
    bool declared = known && detected.layout.format->directive;
    bool delimited = known && detected.layout.separator != SEPARATOR_BLANKS;
    size_t count = (declared || delimited) && detected.header_line != SIZE_MAX
                       ? detected.header_line + 1
                       : reading->header == HEADER_ALWAYS;
    while (declared && count < start.count && line_is_comment(line_run_get(&start, count)))
        count++;
    table->layout = delimited && !declared ? detected.layout : (struct layout){};
    table->header_line = known && detected.header_line != SIZE_MAX ? detected.header_line : 0;
    return count;
}

/* Waits for a full sample of lines, so that a pipe is judged as a file is. */
static enum step take_header(struct sampled_table *table, const struct read_options *reading)
{
    struct line_run *lines = &table->reader.text.lines;
    enum step step = STEP_READY;
    while (step == STEP_READY && lines->count < DETECT_SAMPLE &&
           table->reader.text.input.bytes_read < TEXT_LINE_LIMIT)
        step = text_input_fill(&table->reader.text, NEVER);
    if (step == STEP_FAILED || !lines->count)
        return step;
    size_t count = measure_header(table, reading);
    struct slice header = line_run_get(lines, table->header_line);
    if (count && !table->decided) {
        buffer_add_slice(&table->header, header);
        buffer_add(&output, lines->text, lines->ends[count - 1] + 1);
    }
    table->decided = true;
    lines->next = table->header.size ? count : 0;
    if (!lines->next || slice_equals(header, buffer_slice(&table->header)))
        return STEP_READY;
    error_record("%s has another header than the first file; --header no takes them as rows",
                 table->reader.text.input.name);
    return STEP_FAILED;
}

static void offer_row(struct sampled_table *table, struct slice row)
{
    if (line_is_empty(row, table->layout.separator ? table->layout.separator : ' '))
        sample_pass(table->sample);
    else
        sample_offer(table->sample, line_with_return(row));
}

/* A quoted field may hold line ends, so then every row has to be looked at. */
static void take_quoted_rows(struct sampled_table *table)
{
    struct line_run *lines = &table->reader.text.lines;
    while (lines->next < lines->count) {
        struct slice row = line_run_get(lines, lines->next);
        size_t last = lines->next;
        if (memchr(row.data, '"', row.size) &&
            layout_split_lines(&table->layout, &table->splitter, lines, &last, &row) ==
                SPLIT_OPEN_QUOTE &&
            !table->reader.text.input.ended)
            return;
        offer_row(table, slice_between(row.data, slice_end(line_run_get(lines, last))));
        lines->next = last + 1;
    }
}

static void take_rows(struct sampled_table *table)
{
    struct line_run *lines = &table->reader.text.lines;
    if (table->layout.separator && lines->count &&
        memchr(lines->text, '"', lines->ends[lines->count - 1])) {
        take_quoted_rows(table);
        return;
    }
    while ((lines->next += sample_skip(table->sample, lines->count - lines->next)) < lines->count)
        offer_row(table, line_run_get(lines, lines->next++));
}

static bool offer_to_group(struct sampled_table *table)
{
    struct record_reader *reader = &table->reader;
    struct slice group;
    if (!record_keys_group(reader, &group))
        return record_reader_reject(reader);
    uint32_t number = names_add(&table->groups, group);
    if (number == table->samples.count) {
        struct reservoir *model = &table->sample->reservoir;
        array_add(&table->samples,
                  (struct sample){reservoir_create(model->size, random_next(&model->random))});
    }
    struct sampled *kept =
        sample_offer(&table->samples.items[number], line_with_return(reader->line));
    if (kept)
        kept->number = table->records;
    table->records++;
    return true;
}

static bool offer_record(struct sampled_table *table)
{
    if (table->reader.is_bad)
        return true;
    if (table->reader.reading.groups.count)
        return offer_to_group(table);
    sample_offer(table->sample, line_with_return(table->reader.line));
    return true;
}

/* Options that look into rows need every one taken apart. */
static bool sample_records(struct sampled_table *table, const struct read_options *reading,
                           char **paths)
{
    struct record_reader *reader = &table->reader;
    record_reader_open(reader, reading, paths);
    enum step step = STEP_END;
    while (step == STEP_END && (step = record_reader_next_file(reader)) == STEP_READY) {
        if (!table->decided && reader->header.size && reading->header != HEADER_NEVER)
            buffer_printf(&output, "%.*s\n", (int)reader->header.size, reader->header.data);
        for (table->decided = true; step == STEP_READY; step = record_reader_fill(reader, NEVER)) {
            for (enum reader_step next; (next = record_reader_next(reader)) != READER_DRAINED;) {
                if (next == READER_FAILED || (next == READER_RECORD && !offer_record(table)))
                    return false;
            }
        }
    }
    ARRAY_EACH (group, &table->samples)
        ARRAY_EACH (record, &group->records)
            array_add(&table->sample->records, *record);
    return step == STEP_END;
}

bool rows_sample(struct sample *sample, const struct read_options *reading, char **paths)
{
    static struct sampled_table table;
    table.sample = sample;
    struct read_options guessing = *reading;
    guessing.guess_header = true;
    if (read_needs_layout(reading) || reading->groups.count)
        return sample_records(&table, &guessing, paths);
    struct text_input *text = &table.reader.text;
    record_reader_open(&table.reader, &(struct read_options){READ_KEYS}, paths);
    enum step step = STEP_END;
    while (step == STEP_END && (step = record_reader_next_file(&table.reader)) == STEP_READY)
        for (step = take_header(&table, reading);
             step == STEP_READY || (step == STEP_END && text->lines.count);
             step = text_input_fill(text, NEVER))
            take_rows(&table);
    return step == STEP_END;
}
