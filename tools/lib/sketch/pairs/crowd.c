#include "sketch/pairs/crowd.h"

/* Under this reach a cell fits 8 bits, and by Cauchy-Schwarz a product fits 16. */
constexpr double most_reach = 256;

/* It pays for this many servers, if their clients fill this share of the columns. */
constexpr int FEWEST_MEMBERS = 2 * ACROSS;
constexpr int LEAST_FILLING = 64;

void crowd_load(struct crowd *crowd, const struct roster *roster)
{
    const struct shape *shape = roster->snapshot->shape;
    uint32_t first = roster->count;
    size_t listed = 0;
    while (first > roster->dense_count && roster->members[first - 1].reach < most_reach)
        listed += roster->members[--first].sketch->listed;
    size_t size = roster->count - first;
    bool pays = shape && size >= FEWEST_MEMBERS && listed * LEAST_FILLING >= size * shape->width;
    crowd->first = pays ? first : roster->count;
    if (!pays)
        return;

    if (!crowd->cells)
        crowd->cells = memory_aligned(shape->width, sizeof *crowd->cells);
    MEMORY_RESERVE(crowd->entries, crowd->entry_capacity, listed);
    MEMORY_RESERVE(crowd->starts, crowd->start_capacity, size + 1);
    MEMORY_RESERVE(crowd->found, crowd->found_capacity, size);
    crowd->starts[0] = 0;
    for (size_t place = 0; place < size; place++) {
        const struct server_sketch *list = roster->members[first + place].sketch;
        uint32_t *entries = crowd->entries + crowd->starts[place];
        for (size_t i = 0; i < list->listed; i++)
            entries[i] = shape_column(shape, 0, list->hashes[i]) << 8 | (uint8_t)list->counts[i];
        crowd->starts[place + 1] = crowd->starts[place] + list->listed;
    }
}

/* Adds `step` times the members from `first` to `end` - 1 to the cells. */
static void lay_out(struct crowd *crowd, size_t first, size_t end, uint32_t step)
{
    for (size_t place = first; place < end; place++)
        for (size_t i = crowd->starts[place]; i < crowd->starts[place + 1]; i++)
            crowd->cells[crowd->entries[i] >> 8][place - first] +=
                (uint8_t)(step * crowd->entries[i]);
}

void crowd_multiply(struct crowd *crowd, const struct roster *roster, uint32_t block,
                    uint64_t least)
{
    size_t size = roster->count - crowd->first;
    size_t first = block - crowd->first;
    size_t end = first + ACROSS < size ? first + ACROSS : size;
    crowd->block = block;
    crowd->found_count = 0;
    lay_out(crowd, first, end, 1);
    for (size_t place = first + 1; place < size; place++) {
        struct crowd_products *products = &crowd->found[crowd->found_count];
        products->member = crowd->first + (uint32_t)place;
        crowd->found_count +=
            roster->kernel->across(*crowd->cells, crowd->entries + crowd->starts[place],
                                   crowd->starts[place + 1] - crowd->starts[place],
                                   products->with) >= least;
    }
    lay_out(crowd, first, end, STEP_DOWN);
}

void crowd_free(struct crowd *crowd)
{
    memory_free(crowd->entries);
    memory_free(crowd->starts);
    memory_free(crowd->cells);
    memory_free(crowd->found);
}
