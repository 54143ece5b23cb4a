/* Sorts and selects by distinct 64-bit keys, several times quicker than qsort. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct keyed {
    uint64_t key, value;
};

void keyed_sort(struct keyed *items, size_t count);

/* Puts item number `nth` where sorting would, with the lesser before it in any order. */
void keyed_select(struct keyed *items, size_t count, size_t nth);
