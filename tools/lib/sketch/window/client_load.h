/* Roughly how many requests each client has made of late, at all servers together, to tell which
 * are heavy. It is a count-min sketch whose two rows share a cache line. A zeroed one is not in
 * use. */
#pragma once

#include "base/cpu.h"
#include "base/memory.h"

constexpr size_t LOAD_LINE = 32;

struct client_load {
    uint16_t *counters; /* which stop at their largest value */
    size_t line_count;  /* a power of 2 */
};

/* Its noise stays under the weight that makes a client heavy when `hold` counts are held. */
static inline struct client_load client_load_create(uint64_t hold)
{
    size_t line_count = 128;
    while (line_count < 1 << 22 && line_count * LOAD_LINE < hold / 5)
        line_count *= 2;
    return (struct client_load){memory_aligned(line_count * LOAD_LINE, sizeof(uint16_t)),
                                line_count};
}

/* It goes by the low half of a hash, since the high half chooses the sample. */
ALWAYS_INLINE uint16_t *client_load_line(const struct client_load *load, uint64_t hash)
{
    return load->counters + (hash >> 8 & (load->line_count - 1)) * LOAD_LINE;
}

/* Adds to a client's requests, and returns them with noise. */
ALWAYS_INLINE uint32_t client_load_add(const struct client_load *load, uint64_t hash,
                                       uint32_t requests)
{
    uint16_t *line = client_load_line(load, hash);
    uint16_t *first = line + (hash & 15);
    uint16_t *second = line + 16 + (hash >> 4 & 15);
    uint32_t step = requests < UINT16_MAX ? requests : UINT16_MAX;
    uint32_t one = *first + step < UINT16_MAX ? *first + step : UINT16_MAX;
    uint32_t other = *second + step < UINT16_MAX ? *second + step : UINT16_MAX;
    *first = (uint16_t)one;
    *second = (uint16_t)other;
    return one < other ? one : other;
}

/* What a client with no requests seldom gets past. It goes by the median of some counters,
 * which heavy clients do not move. */
uint32_t client_load_noise(const struct client_load *load);

/* Halves every client's requests. */
void client_load_fade(struct client_load *load);

static inline void client_load_free(struct client_load *load)
{
    memory_free(load->counters);
    *load = (struct client_load){};
}
