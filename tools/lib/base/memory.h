/* Allocation within a budget. Linux grants more memory than it has and kills later, so we count
 * what we take. Going past the budget ends the program with a message: no call returns null. */
#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr size_t CACHE_LINE = 64;

/* Sets the budget in bytes (0: three quarters of the machine's or the container's memory), and
 * the advice that the message ends with. */
void memory_set_budget(uint64_t bytes, const char *advice);

/* Counts memory that was taken some other way. */
void memory_charge(size_t bytes);

/* Zeroed room for `count` items. */
void *memory_zeroed(size_t count, size_t item_size);

/* The same, starting on a cache line, for vector loads. */
void *memory_aligned(size_t count, size_t item_size);

/* Zeroed whole pages for a large array, which cost nothing until they are touched. */
void *memory_pages(size_t size);
void memory_free_pages(void *pages, size_t size);

/* Says that the pages will all be used, at random, so that huge ones are better. */
void memory_prefer_huge(void *pages, size_t size);

/* As reallocarray. */
void *memory_resize(void *block, size_t count, size_t item_size);

/* Returns `block`, enlarged geometrically if *capacity is under `count` items. */
void *memory_grow(void *block, size_t *capacity, size_t count, size_t item_size);

void *memory_copy(const void *bytes, size_t size);

void memory_free(void *block);

/* Returns what has been freed to the system. */
void memory_give_back(void);
