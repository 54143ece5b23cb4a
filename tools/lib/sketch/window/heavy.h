/* Chooses the window's heaviest clients, in bounded memory, from a sample of its rows.
 *
 * Each chosen client has a slot, and dense sketches count it there as well. The sample only
 * decides who is counted; the counts come from all rows. */
#pragma once

#include "base/rows/batch.h"
#include "sketch/countmin/snapshot.h"

struct heavy;

struct heavy *heavy_create(uint32_t slot_count);
void heavy_destroy(struct heavy *heavy);

/* Shows it rows `first` to `end` - 1, which join `window_rows` others in the pane `pane`. */
void heavy_observe(struct heavy *heavy, const struct batch *batch, uint32_t first, uint32_t end,
                   int64_t pane, uint64_t window_rows);

/* Forgets the panes up to and including `pane`. */
void heavy_expire(struct heavy *heavy, int64_t pane);

/* The estimated rows of the heaviest client who waits for a slot. */
uint64_t heavy_top_nominee(const struct heavy *heavy);

/* What an election changed. Every slot listed needs counting anew. */
struct heavy_changes {
    uint32_t vacated_count, admitted_count;
    const uint32_t *vacated;
    const struct heavy_client *admitted;
};

/* Gives slots to the clients who have earned them, and takes them from those who have gone. */
struct heavy_changes heavy_elect(struct heavy *heavy);

/* Adds `step` to slots[s] for each key that holds a slot s. */
void heavy_count(const struct heavy *heavy, void *slots, unsigned cell_size, const uint64_t *keys,
                 size_t count, uint32_t step);

/* The same with a step of 1, but quicker, and right only for the slots last admitted to. */
void heavy_count_admitted(const struct heavy *heavy, uint32_t *slots, const uint64_t *keys,
                          size_t count);

/* The present holders of slots. */
const struct heavy_client *heavy_clients(const struct heavy *heavy, uint32_t *count);
