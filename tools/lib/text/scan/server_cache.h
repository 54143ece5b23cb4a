/* Remembers the numbers of servers by their text as it stands in the input, quotes and all, so that
 * most rows need neither cleaning nor a hash of their bytes. It may read 8 bytes past the end of
 * a name. A zeroed cache is empty.
 *
 * It is a table of its own because it is the hottest loop of parsing, in which `names` would hash
 * and compare each name through a call. */
#pragma once

#include "base/containers/names.h"
#include "base/cpu.h"

#include <stdint.h>

constexpr int SERVER_CACHE_BITS = 15;
constexpr int SERVER_CACHE_NAME = 24;
constexpr int SERVER_CACHE_PROBES = 4;

struct cached_server {
    uint64_t words[SERVER_CACHE_NAME / 8];
    uint32_t size, number;
};

struct server_cache {
    struct cached_server entries[(1 << SERVER_CACHE_BITS) + SERVER_CACHE_PROBES];
    struct names long_names; /* those over SERVER_CACHE_NAME */
    uint32_t long_numbers[1 << SERVER_CACHE_BITS];
};

/* The low `size` bytes, up to 8, of the word at `text`. */
ALWAYS_INLINE uint64_t server_cache_word(const char *text, size_t size)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return size < 8 ? word & ((UINT64_C(1) << 8 * size) - 1) : word;
}

ALWAYS_INLINE struct cached_server server_cache_key(struct slice name)
{
    struct cached_server key = {{server_cache_word(name.data, name.size)}, (uint32_t)name.size};
    if (name.size > 8) {
        key.words[1] = server_cache_word(name.data + 8, name.size - 8);
        key.words[2] = server_cache_word(slice_end(name) - 8, 8);
    }
    return key;
}

ALWAYS_INLINE size_t server_cache_home(const struct cached_server *key)
{
    uint64_t rest =
        (key->words[1] + 3 * (key->words[2] >> 17) + key->words[2]) * UINT64_C(0xD6E8FEB86659FD93);
    return (key->words[0] ^ rest >> 20) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SERVER_CACHE_BITS);
}

ALWAYS_INLINE bool server_cache_find(const struct server_cache *cache, struct slice name,
                                     uint32_t *number)
{
    if (UNLIKELY(name.size - 1 >= SERVER_CACHE_NAME)) {
        uint32_t found = name.size ? names_find(&cache->long_names, name) : NAMES_ABSENT;
        *number = found == NAMES_ABSENT ? found : cache->long_numbers[found];
        return found != NAMES_ABSENT;
    }
    struct cached_server key = server_cache_key(name);
    const struct cached_server *entry = &cache->entries[server_cache_home(&key)];
    for (int probe = 0; probe < SERVER_CACHE_PROBES; probe++, entry++) {
        if (!UNLIKELY((entry->words[0] ^ key.words[0]) | (entry->words[1] ^ key.words[1]) |
                      (entry->words[2] ^ key.words[2]) | (entry->size ^ key.size))) {
            *number = entry->number;
            return true;
        }
    }
    return false;
}

static inline void server_cache_put(struct server_cache *cache, struct slice name, uint32_t number)
{
    constexpr int LONGEST = 256;
    if (name.size - 1 >= SERVER_CACHE_NAME) {
        if (name.size - 1 < LONGEST && cache->long_names.count < countof(cache->long_numbers))
            cache->long_numbers[names_add(&cache->long_names, name)] = number;
        return;
    }
    struct cached_server key = server_cache_key(name);
    struct cached_server *entry = &cache->entries[server_cache_home(&key)];
    for (int probe = 1; probe < SERVER_CACHE_PROBES && entry->size; probe++)
        entry++;
    *entry = key;
    entry->number = number;
}

static inline void server_cache_destroy(struct server_cache *cache)
{
    if (cache)
        names_free(&cache->long_names);
    memory_free(cache);
}
