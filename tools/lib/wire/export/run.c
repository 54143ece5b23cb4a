#include "wire/export/run.h"

#include "base/io/output.h"

#include <unistd.h>

bool export_run(const struct window_settings *settings, const struct export_header *header,
                struct source *source)
{
    static struct window window;
    if (isatty(STDOUT_FILENO))
        return error_set("an export is binary: send it to a file or a pipe");
    window = (struct window){*settings, {&header->shape}, .must_go_on = !source->stored};
    struct export_writer writer = {source};
    struct slide_clock slides = slide_clock_for(&settings->pacing, source);
    slides.forgetful = true;
    export_write_header(&output, header);
    enum step step;
    while ((step = slide_clock_read(&slides, source)) == STEP_READY) {
        for (enum slide_event event; (event = slide_clock_next(&slides));) {
            if (!(event == SLIDE_ROWS ? window_add(&window, &slides.rows)
                                      : window_close(&window, &slides)))
                return false;
            if (event == SLIDE_CLOSED) {
                export_write_slide(&output, &writer, &window, &slides.closed);
                window_move_on(&window, true);
                output_flush_if_large();
            }
        }
    }
    window_free(&window);
    return step == STEP_END;
}
