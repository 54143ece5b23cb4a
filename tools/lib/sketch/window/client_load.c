#include "sketch/window/client_load.h"

#include "base/containers/keyed_sort.h"

#include <math.h>
#include <stdcountof.h>

uint32_t client_load_noise(const struct client_load *load)
{
    struct keyed some[255];
    for (size_t i = 0; i < countof(some); i++)
        some[i] = (struct keyed){(uint64_t)load->counters[i] << 32 | i};
    keyed_select(some, countof(some), countof(some) / 2);
    double median = (double)(some[countof(some) / 2].key >> 32);
    return (uint32_t)fmin(median + 2.5 * sqrt(median + 1), UINT32_MAX / 2);
}

void client_load_fade(struct client_load *load)
{
    uint16_t *restrict counters = load->counters;
    for (size_t i = 0; i < load->line_count * LOAD_LINE; i++)
        counters[i] /= 2;
}
