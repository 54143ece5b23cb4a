/* Remembers the numbers of servers by their text as it stands in the input, quotes and all, so that
 * most rows need neither cleaning nor a hash of their bytes. It holds names of up to 16 bytes, and
 * reads 16 whatever the size. A zeroed cache is empty. */
#pragma once

#include "base/cpu.h"
#include "base/slice.h"

#include <stdint.h>

enum { SERVER_CACHE_BITS = 15, SERVER_CACHE_NAME = 16, SERVER_CACHE_PROBES = 4 };

struct cached_server {
    uint64_t words[2];
    uint32_t size, number;
};

struct server_cache {
    struct cached_server entries[(1 << SERVER_CACHE_BITS) + SERVER_CACHE_PROBES];
};

ALWAYS_INLINE struct cached_server server_cache_key(struct slice name)
{
    static const unsigned char keep[2 * SERVER_CACHE_NAME] = {
        255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    uint64_t words[2];
    uint64_t masks[2];
    memcpy(words, name.data, sizeof words);
    memcpy(masks, keep + SERVER_CACHE_NAME - name.size, sizeof masks);
    return (struct cached_server){
        {words[0] & masks[0], words[1] & masks[1]}, (uint32_t)name.size, 0};
}

ALWAYS_INLINE size_t server_cache_home(const struct cached_server *key)
{
    return (key->words[0] * UINT64_C(0x9E3779B97F4A7C15) +
            key->words[1] * UINT64_C(0xD6E8FEB86659FD93)) >>
           (64 - SERVER_CACHE_BITS);
}

ALWAYS_INLINE bool server_cache_find(const struct server_cache *cache, struct slice name,
                                     uint32_t *number)
{
    if (name.size - 1 >= SERVER_CACHE_NAME)
        return false;
    struct cached_server key = server_cache_key(name);
    const struct cached_server *entry = &cache->entries[server_cache_home(&key)];
    for (int probe = 0; probe < SERVER_CACHE_PROBES; probe++, entry++) {
        if (!UNLIKELY((entry->words[0] ^ key.words[0]) | (entry->words[1] ^ key.words[1]) |
                      (entry->size ^ key.size))) {
            *number = entry->number;
            return true;
        }
    }
    return false;
}

static inline void server_cache_put(struct server_cache *cache, struct slice name, uint32_t number)
{
    if (name.size - 1 >= SERVER_CACHE_NAME)
        return;
    struct cached_server key = server_cache_key(name);
    struct cached_server *entry = &cache->entries[server_cache_home(&key)];
    for (int probe = 1; probe < SERVER_CACHE_PROBES && entry->size; probe++)
        entry++;
    *entry = key;
    entry->number = number;
}
