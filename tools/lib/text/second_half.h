/* Reads the second half of a large file on another thread. Nothing downstream can start until a
 * file has been sorted, so the other processor would be idle.
 *
 * The helper guesses that the half starts with a record, laid out as at the start of the file. If
 * the first half ends otherwise, or the helper fails, its work is dropped and done again. */
#pragma once

#include "text/row_feed.h"
#include "text/sorter.h"

struct second_half;

/* NULL if it would not pay. Otherwise the feed will pause, with STEP_IDLE, at the middle. */
struct second_half *second_half_start(struct row_feed *feed);

/* Waits for the helper and frees it. If `sorter` is given, the feed has paused: the helper's rows
 * go to the sorter, and the feed goes on after them. */
bool second_half_join(struct second_half *half, struct row_feed *feed, struct sorter *sorter);
