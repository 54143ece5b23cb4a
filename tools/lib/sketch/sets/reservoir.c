#include "sketch/sets/reservoir.h"

#include <math.h>
#include <stdckdint.h>

struct reservoir reservoir_create(uint64_t size, uint64_t seed)
{
    return (struct reservoir){random_from_seed(seed), size, 0, 1};
}

/* As if every record drew a random key and the smallest were kept: `threshold` is the largest of
 * those, and the wait for a smaller one is geometric. */
void reservoir_pass(struct reservoir *reservoir)
{
    reservoir->next++;
    if (reservoir->taken < reservoir->size)
        return;
    double gap = floor(log(random_fraction(&reservoir->random)) / log1p(-reservoir->threshold));
    if (gap >= 0x1p64 || ckd_add(&reservoir->next, reservoir->next, (uint64_t)gap))
        reservoir->next = UINT64_MAX;
}

uint64_t reservoir_take(struct reservoir *reservoir)
{
    struct random *random = &reservoir->random;
    uint64_t taken = reservoir->taken++;
    if (reservoir->taken >= reservoir->size)
        reservoir->threshold *= exp(log(random_fraction(random)) / (double)reservoir->size);
    reservoir_pass(reservoir);
    return taken < reservoir->size ? taken : random_below(random, reservoir->size);
}
