/* A line that is repeated meets first the careful reader and then the kernel. They must agree. */
#include "fuzz.h"
#include "text/read/row_reader.h"

constexpr int COPIES = 8;

static const char *const openings[] = {
    "server,client\nfirst,1\n",
    "time,server,client\n0,first,1\n",
    "client\tx\tserver\ttime\n1\tx\tfirst\t0\n",
    "time server client x\n0 first 1 x\n",
    "{\"time\":0,\"server\":\"first\",\"client\":1}\n",
    "first:80 1.1.1.1 - - [01/Jan/1970:00:00:00 +0000] \"GET /\" 200 1\n",
    "#Fields: date time s-ip x c-ip\n1970-01-01 00:00:00 first x 1.1.1.1\n",
    "# cms-records 1 clock=trace\n0,first,1\n",
};

static void check_copies(const struct batch *batch, uint32_t first)
{
    CHECK(batch->count == first || batch->count == first + COPIES);
    for (uint32_t row = first + 1; row < batch->count; row++)
        CHECK(batch->servers[row] == batch->servers[first] &&
              batch_key(batch, row) == batch_key(batch, first) &&
              batch_time(batch, row) == batch_time(batch, first));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice line = fuzz_copy(data + (size > 0), size - (size > 0));
    size_t quotes = 0;
    for (size_t at = 0; at < line.size; at++)
        quotes += line.data[at] == '"';
    if (!line.size || memchr(line.data, '\n', line.size) || memchr(line.data, '#', line.size) ||
        quotes % 2)
        return 0;
    struct slice opening = slice_of(openings[data[0] % countof(openings)]);
    const char *row = memrchr(opening.data, '\n', opening.size - 1);
    struct buffer text = {};
    buffer_add_slice(&text, opening);
    for (int i = 0; i < DETECT_SAMPLE; i++)
        buffer_add_string(&text, row ? row + 1 : opening.data);
    for (int i = 0; i < COPIES; i++) {
        buffer_add_slice(&text, line);
        buffer_add_byte(&text, '\n');
    }
    struct row_reader *feed = memory_zeroed(1, sizeof *feed);
    char *paths[] = {fuzz_file(buffer_slice(&text)), nullptr};
    CHECK(row_reader_start(feed, &(struct read_options){.text_clients = data[0] & 8}, nullptr,
                           paths));
    if (row_reader_next(feed, NEVER) == STEP_READY)
        check_copies(&feed->batch, DETECT_SAMPLE + 1);
    row_reader_close(feed);
    memory_free(feed);
    buffer_free(&text);
    return 0;
}
