/* cms-sketch and cms-pairs in one process, with every snapshot going through its packed form. */
#pragma once

#include "check.h"
#include "sketch/pairs/pairs.h"
#include "sketch/window/snapshot_maker.h"
#include "wire/segment/packing.h"

/* Closes the slide, and hands what has changed to each finder. */
static inline bool stages_close_slide(struct window *window, struct slide_clock *slides,
                                      struct pair_finder *const *finders, size_t finder_count)
{
    if (!window_close(window, slides))
        return false;
    const struct shape *shape = window->context.shape;
    struct snapshot_maker maker = {};
    const struct snapshot *made = snapshot_of_changes(&maker, window);
    made = made ? made : snapshot_of_whole(&maker, window);
    size_t size = packing_size(made, shape);
    char *bytes = memory_aligned(size, 1);
    packing_write(made, shape, 1, bytes);

    struct snapshot read = {};
    CHECK(packing_take(&(struct slice){bytes, size}, shape, &read, &(uint64_t){}));
    for (size_t i = 0; i < finder_count; i++)
        CHECK(pairs_apply(finders[i], &read));
    snapshot_free(&read);
    memory_free(bytes);
    snapshot_maker_free(&maker);
    window_move_on(window, true);
    return true;
}

/* Servers are named by their numbers, as one byte. */
static inline struct batch *stages_batch(int servers)
{
    static struct batch batch;
    static struct names names;
    for (int server = 0; server < servers; server++)
        names_add(&names, (struct slice){&(char){(char)server}, 1});
    batch.server_names = &names;
    return &batch;
}

/* Empties the batch into one pane of a window whose slide is 1 and whose newest pane is `now`. */
static inline bool stages_add(struct window *window, struct batch *batch, int64_t pane, int64_t now)
{
    struct row_run rows = {batch, 0, batch->count, pane, now - window->settings.pacing.window};
    bool added = window_add(window, &rows);
    batch_clear(batch);
    return added;
}

static inline void stages_close_at(struct window *window, int64_t now,
                                   struct pair_finder *const *finders, size_t finder_count)
{
    struct slide_clock slides = {window->settings.pacing, .closed.time = now};
    CHECK(stages_close_slide(window, &slides, finders, finder_count));
}
