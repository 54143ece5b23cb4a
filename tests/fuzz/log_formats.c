/* The first line is a --log-format or a --pattern, and the rest is a log. */
#include "fuzz.h"
#include "text/format/log_format.h"
#include "text/read/requests.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char given[256];
    struct slice rest = fuzz_copy(data, size);
    if (!slice_to_string(slice_cut(&rest, '\n'), given, sizeof given))
        return 0;
    struct request_settings settings = REQUEST_DEFAULTS;
    struct log_format translated = {};
    bool is_pattern = given[0] == '^';
    /* The reader would exit for misuse. */
    bool is_valid = is_pattern ? pattern_get(slice_of(given)) != nullptr
                               : log_format_translate(slice_of(given), &translated) &&
                                     pattern_get(buffer_slice(&translated.expression));
    log_format_free(&translated);
    *(is_pattern ? &settings.reading.expression : &settings.reading.log_format) = given;
    settings.reading.where =
        (struct option_texts){{"client!=10.0.0.0/9,::/3", "status!~^5"}, size % 3};
    settings.reading.client_prefix = size % 2 ? "23,61" : nullptr;
    struct source *source =
        is_valid ? requests_open(&settings, (char *[]){fuzz_file(rest), nullptr}) : nullptr;
    if (source)
        fuzz_sketch(source, FUZZ_SHAPE, SECOND);
    return 0;
}
