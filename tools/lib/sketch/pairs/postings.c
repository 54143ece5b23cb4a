#include "sketch/pairs/postings.h"

#include "base/memory.h"
#include "sketch/countmin/cells.h"

static void forget_query(struct postings *postings)
{
    for (size_t i = 0; i < postings->touched_count; i++)
        postings->products[postings->touched[i]] = 0;
    postings->touched_count = 0;
}

void postings_start(struct postings *postings, size_t server_count)
{
    forget_query(postings);
    count_map_clear(&postings->terms);
    postings->entry_count = postings->next_entry = 0;
    postings->server_count = server_count;
    /* One to spare, because a server is written to `touched` before it is known to be new. */
    if (server_count >= postings->server_capacity) {
        postings->server_capacity = 2 * server_count + 1;
        memory_free(postings->products);
        postings->products = memory_zeroed(postings->server_capacity, sizeof(uint64_t));
        postings->touched =
            memory_resize(postings->touched, postings->server_capacity, sizeof(uint32_t));
    }
}

void postings_add(struct postings *postings, uint64_t term, uint32_t server, uint32_t count)
{
    MEMORY_RESERVE(postings->entries, postings->entry_capacity, postings->entry_count + 1);
    postings->entries[postings->entry_count++] =
        (struct entry){{server, count}, count_map_add(&postings->terms, term, 1), 0};
}

/* A counting sort by term. */
void postings_build(struct postings *postings)
{
    uint32_t *places = postings->terms.counts;
    for (uint32_t term = 0, start = 0; term < postings->terms.size; term++) {
        uint32_t size = places[term];
        places[term] = start;
        start += size;
    }
    MEMORY_RESERVE(postings->sorted, postings->sorted_capacity, postings->entry_count);
    for (size_t i = 0; i < postings->entry_count; i++) {
        struct entry *entry = &postings->entries[i];
        entry->place = places[entry->term]++;
        postings->sorted[entry->place] = entry->posting;
    }
}

static inline void accumulate(struct postings *postings, size_t start, size_t end, uint64_t factor)
{
    const struct posting *sorted = postings->sorted;
    uint64_t *products = postings->products;
    uint32_t *touched = postings->touched;
    size_t touched_count = postings->touched_count;
    for (size_t at = start; at < end; at++) {
        struct posting posting = sorted[at];
        touched[touched_count] = posting.server;
        touched_count += products[posting.server] == 0;
        products[posting.server] += factor * posting.count;
    }
    postings->touched_count = touched_count;
}

/* Where most servers are touched, it is quicker to look through them afterwards. */
static void query_everyone(struct postings *postings, const struct entry *entry,
                           const struct entry *end, uint64_t least)
{
    uint64_t *restrict products = postings->products;
    uint32_t server = entry->posting.server;
    for (; entry < end; entry++) {
        const struct posting *stop = postings->sorted + postings->terms.counts[entry->term];
        uint64_t factor = entry->posting.count;
#pragma GCC unroll 4
        for (const struct posting *at = postings->sorted + entry->place + 1; at < stop; at++)
            products[at->server] += factor * at->count;
    }
    for (; server < postings->server_count; server++) {
        if (products[server] >= least)
            postings->touched[postings->touched_count++] = server;
        else
            products[server] = 0;
    }
}

void postings_query_later(struct postings *postings, uint32_t server, uint64_t least)
{
    forget_query(postings);
    size_t first = postings->next_entry;
    size_t work = 0;
    for (; postings->next_entry < postings->entry_count; postings->next_entry++) {
        const struct entry *entry = &postings->entries[postings->next_entry];
        if (entry->posting.server > server)
            break;
        work += postings->terms.counts[entry->term] - entry->place;
    }
    if (work > 2 * (postings->server_count - server)) {
        query_everyone(postings, postings->entries + first,
                       postings->entries + postings->next_entry, least);
        return;
    }
    for (; first < postings->next_entry; first++) {
        const struct entry *entry = &postings->entries[first];
        accumulate(postings, (size_t)entry->place + 1, postings->terms.counts[entry->term],
                   entry->posting.count);
    }
}

void postings_query_row(struct postings *postings, const void *cells, unsigned cell_size)
{
    forget_query(postings);
    const struct count_map *terms = &postings->terms;
    for (uint32_t term = 0; term < terms->size; term++) {
        uint32_t cell = cells_get(cells, cell_size, terms->keys[term]);
        if (cell)
            accumulate(postings, term ? terms->counts[term - 1] : 0, terms->counts[term], cell);
    }
}

void postings_free(struct postings *postings)
{
    count_map_free(&postings->terms);
    memory_free(postings->sorted);
    memory_free(postings->entries);
    memory_free(postings->products);
    memory_free(postings->touched);
}
