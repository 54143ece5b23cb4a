#include "base/rows/label_list.h"

void label_index_add(struct label_index *index, uint64_t key, struct slice label)
{
    uint64_t *place = key_map_at(&index->places, key);
    if (*place)
        return;
    *place = 1 + index->list.size;
    labels_add(&index->list, label);
}

struct slice label_index_get(const struct label_index *index, uint64_t key)
{
    uint64_t place = key_map_get(&index->places, key);
    return place ? labels_get(index->list.data + place - 1, 0) : slice_of("");
}

void label_index_free(struct label_index *index)
{
    buffer_free(&index->list);
    key_map_free(&index->places);
}
