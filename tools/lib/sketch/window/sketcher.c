#include "sketch/window/sketcher.h"

#include "sketch/window/row_buffers.h"

struct sketcher {
    const struct sketcher_client *client;
    struct row_buffers buffers;
    bool final;
};

static bool add(void *context, const struct batch *batch, uint32_t first, uint32_t end,
                int64_t pane)
{
    return row_buffers_add(&((struct sketcher *)context)->buffers, batch, first, end, pane);
}

static bool expire(void *context, int64_t pane, bool *holds_rows)
{
    struct row_buffers *buffers = &((struct sketcher *)context)->buffers;
    bool succeeded = row_buffers_expire(buffers, pane);
    *holds_rows = buffers->rows > 0;
    return succeeded;
}

static bool close_slide(void *context, const struct slide *slide)
{
    struct sketcher *sketcher = context;
    struct window *window = sketcher->buffers.window;
    window_review(window, sketcher->final);
    return sketcher->client->slide(sketcher->client->context, slide, window, sketcher->final);
}

static bool run(struct sketcher *sketcher, struct slide_clock *slides, struct source *source)
{
    const struct batch *batch;
    enum step step;
    while ((step = source->next(source, &batch)) == STEP_READY)
        if (!slide_clock_take(slides, batch))
            return false;
    sketcher->final = true;
    if (step == STEP_FAILED || !slide_clock_finish(slides))
        return false;
    sketcher->final = false;
    return slide_clock_run_on(slides);
}

bool sketcher_run(const struct sketcher_settings *settings, const struct shape *shape,
                  struct source *source, const struct sketcher_client *client)
{
    struct window *window =
        window_create(shape, (uint32_t)settings->heavy_clients, settings->most_servers);
    struct sketcher sketcher = {.client = client, .buffers = {.window = window}};
    struct slide_clock slides = {
        .pacing = settings->pacing,
        .client = {&sketcher, add, expire, close_slide},
        .lateness = source->lateness,
    };
    slides.pacing.clock = source->clock;
    bool succeeded = run(&sketcher, &slides, source);
    if (succeeded && !slides.started)
        succeeded = error_set("the input has no records");
    row_buffers_free(&sketcher.buffers);
    window_destroy(window);
    return succeeded;
}
