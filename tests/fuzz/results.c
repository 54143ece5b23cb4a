/* Result lines, into every format of report. */
#include "../../tools/cms-report/changes.h"
#include "../../tools/cms-report/page/page.h"
#include "../../tools/cms-report/run/dot.h"
#include "../../tools/cms-report/schedule.h"
#include "fuzz.h"

static void write_reports(struct schedule *schedule)
{
    static struct digest digest;
    static struct change_tracker tracker;
    static struct buffer text;
    struct report report = {&schedule->results.lines.pacing, &schedule->results.query,
                            .shows_changes = schedule->with_gaps};
    digest_start(&digest, &report, schedule->every);
    while (schedule_next(schedule, &report, NEVER) == STEP_READY) {
        digest_add(&digest, &report);
        changes_find(&tracker, &report);
        for (int format = 0; format <= FORMAT_PROM; format++) {
            text.size = 0;
            report_write(&text, format, &report, true);
            report_write(&text, format, &report, false);
        }
    }
    digest_finish(&digest);
    dot_write(&text, &digest);
    page_write(&text, &digest, nullptr);
    digest_free(&digest);
    text.size = 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct schedule schedule = {.with_gaps = size % 2};
    if (schedule_open(&schedule, fuzz_file(fuzz_copy(data, size)), 0))
        write_reports(&schedule);
    schedule_close(&schedule);
    return 0;
}
