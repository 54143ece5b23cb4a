#include "sketch/window/sketcher.h"

struct row_buffers sketcher_create(const struct sketcher_settings *settings,
                                   const struct shape *shape)
{
    return (struct row_buffers){
        window_create(shape, (uint32_t)settings->heavy_clients, settings->most_servers)};
}

bool sketcher_add(struct row_buffers *buffers, const struct row_run *rows)
{
    bool after_gap = buffers->rows && rows->gone >= buffers->pane && rows->pane > buffers->pane;
    return (!after_gap || row_buffers_expire(buffers, rows->gone)) &&
           row_buffers_add(buffers, rows->batch, rows->first, rows->end, rows->pane);
}

bool sketcher_close_slide(struct row_buffers *buffers, const struct slide_clock *slides)
{
    if (!row_buffers_expire(buffers, slides->closed.time - slides->pacing.window))
        return false;
    window_review(buffers->window, slides->closed.place == SLIDE_FINAL);
    return true;
}

void sketcher_free(struct row_buffers *buffers)
{
    row_buffers_free(buffers);
    window_destroy(buffers->window);
}
