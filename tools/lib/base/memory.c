#include "base/memory.h"

#include "base/cgroup.h"
#include "base/program.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr int WORTH_HUGE_PAGES = 4 << 20;

static atomic_size_t in_use;
static size_t budget = SIZE_MAX / 2;
static const char *budget_advice = "free some and try again";

static uint64_t memory_at_hand(void)
{
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t limit = cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup");
    return limit < bytes ? limit : bytes;
}

void memory_set_budget(uint64_t bytes, const char *advice)
{
    budget = bytes ? bytes : memory_at_hand() / 4 * 3;
    budget_advice = advice;
}

[[noreturn]] static void refuse(size_t count, size_t item_size)
{
    double wanted = (double)in_use + (double)count * (double)item_size;
    program_fail("not enough memory for %.0f MB: %s", wanted / 1e6, budget_advice);
}

/* The size of the items in bytes, if the budget has room for them. Never 0. */
static size_t affordable(size_t count, size_t item_size)
{
    size_t bytes;
    if (ckd_mul(&bytes, count, item_size) || bytes > budget || in_use > budget - bytes)
        refuse(count, item_size);
    return bytes ? bytes : 1;
}

static void *counted(void *block, size_t bytes)
{
    if (!block)
        refuse(bytes, 1);
    in_use += malloc_usable_size(block);
    if (bytes >= WORTH_HUGE_PAGES) {
        /* Advice for only a part would split the mapping, and realloc could then not move it. */
        size_t before = (uintptr_t)block % (size_t)getpagesize();
        memory_prefer_huge((char *)block - before, before + malloc_usable_size(block));
    }
    return block;
}

void memory_charge(size_t bytes)
{
    in_use += affordable(bytes, 1);
}

void *memory_zeroed(size_t count, size_t item_size)
{
    size_t bytes = affordable(count, item_size);
    return counted(calloc(1, bytes), bytes);
}

void *memory_aligned(size_t count, size_t item_size)
{
    size_t bytes = (affordable(count, item_size) + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return memset(counted(aligned_alloc(CACHE_LINE, bytes), bytes), 0, bytes);
}

void *memory_pages(size_t size)
{
    memory_charge(size);
    void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        refuse(0, 1);
    return pages;
}

void memory_free_pages(void *pages, size_t size)
{
    if (pages && munmap(pages, size) == 0)
        in_use -= size;
}

void memory_prefer_huge(void *pages, size_t size)
{
    madvise(pages, size, MADV_HUGEPAGE);
}

void *memory_resize(void *block, size_t count, size_t item_size)
{
    if (block)
        in_use -= malloc_usable_size(block);
    size_t bytes = affordable(count, item_size);
    return counted(realloc(block, bytes), bytes);
}

void *memory_grow(void *block, size_t *capacity, size_t count, size_t item_size)
{
    if (count <= *capacity)
        return block;
    *capacity = count > 2 * *capacity ? count : 2 * *capacity;
    return memory_resize(block, *capacity, item_size);
}

void *memory_copy(const void *bytes, size_t size)
{
    return memcpy(memory_resize(nullptr, size, 1), bytes, size);
}

void memory_give_back(void)
{
    malloc_trim(0);
}

void memory_free(void *block)
{
    if (!block)
        return;
    in_use -= malloc_usable_size(block);
    free(block);
}
