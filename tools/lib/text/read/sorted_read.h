/* Reads all of a feed into a sorter. Nothing downstream can start meanwhile, so a large first file
 * is read on two threads. */
#pragma once

#include "text/order/sorter.h"
#include "text/read/row_reader.h"

bool sorted_read(struct row_reader *feed, struct sorter *sorter);
