#include "sketch/window/sketcher.h"

#include "sketch/window/row_buffers.h"

struct sketcher {
    const struct sketcher_client *client;
    struct intake intake;
    bool final;
};

static bool add(void *context, const struct batch *batch, uint32_t first, uint32_t end,
                int64_t pane)
{
    return intake_add(&((struct sketcher *)context)->intake, batch, first, end, pane);
}

static bool expire(void *context, int64_t pane, bool *holds_rows)
{
    struct intake *intake = &((struct sketcher *)context)->intake;
    bool succeeded = intake_expire(intake, pane);
    *holds_rows = intake->rows > 0;
    return succeeded;
}

static bool close_slide(void *context, const struct slide *slide)
{
    struct sketcher *sketcher = context;
    struct window *window = sketcher->intake.window;
    window_review(window, sketcher->final);
    return sketcher->client->slide(sketcher->client->context, slide, window, sketcher->final);
}

static bool run(struct sketcher *sketcher, struct pacer *pacer, struct source *source)
{
    const struct batch *batch;
    enum step step;
    while ((step = source->next(source, &batch)) == STEP_READY)
        if (!pacer_take(pacer, batch))
            return false;
    sketcher->final = true;
    if (step == STEP_FAILED || !pacer_finish(pacer))
        return false;
    sketcher->final = false;
    return pacer_run_on(pacer);
}

bool sketcher_run(const struct sketcher_settings *settings, const struct shape *shape,
                  struct source *source, const struct sketcher_client *client)
{
    struct window *window =
        window_create(shape, (uint32_t)settings->heavy_clients, settings->most_servers);
    struct sketcher sketcher = {.client = client, .intake = {.window = window}};
    struct pacer pacer = {
        .pacing = settings->pacing,
        .client = {&sketcher, add, expire, close_slide},
        .lateness = source->lateness,
    };
    pacer.pacing.clock = source->clock;
    bool succeeded = run(&sketcher, &pacer, source);
    if (succeeded && !pacer.started)
        succeeded = error_set("the input has no records");
    intake_free(&sketcher.intake);
    window_destroy(window);
    return succeeded;
}
