/* Logs and tables of every format. The last byte chooses options. */
#include "fuzz.h"
#include "text/read/key_reader.h"
#include "text/read/requests.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const fields[] = {nullptr,   nullptr, "2",  "client",
                                         "a.b[].c", "a[1]",  "ip", "1+2"};
    unsigned choice = size ? data[--size] ^ '\n' : 0;
    struct request_settings settings = REQUEST_DEFAULTS;
    settings.reading.fields[choice & 8 ? ROLE_TIME : ROLE_CLIENT] = fields[choice & 7];
    settings.reading.text_clients = choice & 16;
    settings.lateness = choice & 32 ? SECOND : LATENESS_UNSET;
    char *paths[] = {fuzz_file(fuzz_copy(data, size)), nullptr};

    struct source *source = requests_open(&settings, paths);
    if (source)
        fuzz_sketch(source, FUZZ_SHAPE, SECOND);
    if (choice & 64) {
        struct key_reader feed;
        settings.reading.header = (int)(choice % 3);
        if (choice & 128) {
            settings.reading.keys = (struct option_texts){{"1", "ip"}, 1 + choice % 2};
            settings.reading.groups = (struct option_texts){{"2", "a.b"}, choice / 2 % 3};
            settings.reading.weight = choice & 8 ? "3" : nullptr;
            settings.reading.keeps_text = true;
            asked_fields_settle(&settings.reading);
        }
        key_reader_start(&feed, &settings.reading, paths);
        while (key_reader_next(&feed, NEVER) == STEP_READY)
            continue;
        key_reader_close(&feed);
    }
    return 0;
}
