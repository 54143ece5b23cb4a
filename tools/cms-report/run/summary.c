#include "summary.h"

#include "wire/prose.h"
#include "wire/results.h"

constexpr uint32_t MOST_NAMES = 4;

static void add_time(struct summary_writer *writer, const char *name, int64_t time)
{
    if (writer->pacing->clock == STREAM_CALENDAR)
        table_date(&writer->table, name, time);
    else
        buffer_add_seconds(table_cell(&writer->table, (struct table_column){name}), time);
}

static void write_row(struct summary_writer *writer, const struct incident *incident)
{
    struct table *table = &writer->table;
    struct notation notation = results_notation_in(table->style);
    struct group group = incident_group(incident);
    add_time(writer, "start", incident->start);
    add_time(writer, "end", incident->end);
    table_count(table, "peak", incident->peak);
    add_time(writer, "peak_time", incident->peak_time);
    table_count(table, "size", group.size);
    results_add_servers(table_cell(table, (struct table_column){"servers", CELL_LIST}), notation,
                        &group);
    notation.clients_alone = true;
    results_add_clients(table_cell(table, (struct table_column){"clients", CELL_LIST}), notation,
                        &group.top_clients);
    table_end_row(table);
}

void summary_begin(struct summary_writer *writer)
{
    if (writer->table.style != TABLE_ALIGNED && table_begin_heading(&writer->table))
        write_row(writer, &(struct incident){});
}

void summary_write(struct summary_writer *writer, const struct incident *incident)
{
    struct buffer *out = writer->table.out;
    writer->count++;
    if (writer->table.style != TABLE_ALIGNED) {
        write_row(writer, incident);
        return;
    }
    struct group group = incident_group(incident);
    prose_period(out, incident->start, incident->end, writer->pacing->clock == STREAM_CALENDAR);
    buffer_add_string(out, "  peak ");
    prose_counted(out, incident->peak, "pair");
    buffer_add_string(out, "  ");
    prose_group(out, &group, MOST_NAMES);
    buffer_add_byte(out, '\n');
}

void summary_end(struct summary_writer *writer, uint64_t requests)
{
    struct buffer *out = writer->table.out;
    if (writer->table.style != TABLE_ALIGNED)
        return;
    prose_counted(out, writer->count, "incident");
    buffer_add_string(out, " in ");
    prose_counted(out, requests, "request");
    buffer_add_string(out, ", at ");
    prose_threshold(out, writer->query);
    buffer_add_string(out,
                      writer->pacing->clock == STREAM_CALENDAR ? "; times are in UTC\n" : "\n");
}
