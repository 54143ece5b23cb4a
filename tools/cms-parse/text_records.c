#include "text_records.h"

#include "base/io/escape.h"
#include "text/format/formats.h"

void text_records_write_start(struct buffer *out, const struct source *source)
{
    buffer_printf(out, TEXT_RECORDS_HEADER "1 clock=%s", stream_clock_names[source->clock]);
    if (source->text_clients)
        buffer_add_string(out, " clients=text");
    if (source->lateness) {
        buffer_add_string(out, " lateness=");
        buffer_add_seconds(out, source->lateness);
    }
    buffer_add_byte(out, '\n');
}

void text_records_write_batch(struct buffer *out, const struct source *source,
                              const struct batch *batch)
{
    if (!batch->count) {
        buffer_add_string(out, TEXT_RECORDS_TIME);
        buffer_add_seconds(out, batch->time);
        buffer_add_byte(out, '\n');
    }
    for (size_t row = 0; row < batch->count; row++) {
        if (source->clock != STREAM_UNTIMED) {
            buffer_add_seconds(out, batch_time(batch, row));
            buffer_add_byte(out, ',');
        }
        escape_word(out, names_get(batch->server_names, batch->servers[row] & ~BATCH_LABELLED));
        buffer_add_byte(out, ',');
        client_format_word(out, batch->clients[row], batch_label(batch, row));
        buffer_add_byte(out, '\n');
    }
}

void text_records_write_bad(struct buffer *out, uint64_t count)
{
    buffer_add_string(out, TEXT_RECORDS_BAD);
    buffer_add_count(out, count);
    buffer_add_byte(out, '\n');
}

void text_records_write_end(struct buffer *out)
{
    buffer_add_string(out, TEXT_RECORDS_END "\n");
}
