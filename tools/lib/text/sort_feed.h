/* Reads all of a feed into a sorter. Nothing downstream can start meanwhile, so a large first file
 * is read on two threads. */
#pragma once

#include "text/row_feed.h"
#include "text/sorter.h"

bool sort_feed(struct row_feed *feed, struct sorter *sorter);
