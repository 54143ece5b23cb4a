/* Turns batches of requests into the frames of an export. */
#pragma once

#include "sketch/window/sketcher.h"
#include "wire/export/header.h"

struct exporter {
    struct shape shape;
    uint64_t most_servers;
    const struct source *source;
    /* Gets each whole frame and the pane that it is of. */
    bool (*deliver)(void *context, struct slice frame, int64_t pane);
    void *context;

    struct slide_clock slides;
    struct open_pane *panes;
    size_t pane_count, pane_capacity;
    uint64_t late_sent;
    bool final;
    struct buffer frame;
    uint32_t *rest; /* a dense sketch without its heavy clients */
};

/* With `deliver` and `context` set, gets ready for the batches of `source`. It must not move then.
 */
void exporter_start(struct exporter *exporter, const struct sketcher_settings *settings,
                    const struct shape *shape, const struct source *source);

/* Takes the next batch, or null for the end. */
bool exporter_take(struct exporter *exporter, const struct batch *batch);

/* Writes the whole of `source` to standard output as an export. */
bool exporter_run(const struct sketcher_settings *settings, const struct export_header *header,
                  struct source *source);
