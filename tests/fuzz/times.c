/* Times, one a line, and the numbers of options. What is remembered must not change a result. */
#include "base/number.h"
#include "fuzz.h"
#include "text/scan/scan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct timestamp_reader practised = {};
    for (struct slice rest = fuzz_copy(data, size); rest.size;) {
        struct slice text = slice_cut(&rest, '\n');
        int64_t time;
        int64_t again;
        bool parsed = timestamp_parse(&(struct timestamp_reader){}, text, &time);
        CHECK(!parsed || llabs(time) <= TIME_LIMIT);
        CHECK(timestamp_parse(&practised, text, &again) == parsed && (!parsed || again == time));
        CHECK(!CPU_CHOOSE(scan_kernel)->seconds(text, &again) || (parsed && again == time));
        if (timestamp_parse(&(struct timestamp_reader){.format = "%d.%m.%Y %T.%f %z"}, text,
                            &time) ||
            timestamp_parse(&(struct timestamp_reader){.format = "%s"}, text, &time))
            CHECK(llabs(time) <= TIME_LIMIT);
        number_parse_duration(text, &time);
        number_parse_size(text, &(uint64_t){});
    }
    return 0;
}
