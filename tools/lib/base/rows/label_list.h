/* Clients' labels, one after another, each as labels_add writes it. */
#pragma once

#include "base/containers/key_map.h"
#include "base/rows/batch.h"

/* Takes the first label off the list. False if there is none, or if it overruns the list. */
static inline bool label_list_take(struct slice *list, struct slice *label)
{
    if (list->size < sizeof(uint16_t))
        return false;
    *label = labels_get(list->data, 0);
    if (label->size > list->size - sizeof(uint16_t))
        return false;
    *list = slice_after(*list, sizeof(uint16_t) + label->size);
    return true;
}

static inline size_t label_list_count(struct slice list)
{
    size_t count = 0;
    for (struct slice label; label_list_take(&list, &label);)
        count++;
    return count;
}

/* Labels by key. A zeroed index is empty. */
struct label_index {
    struct buffer list;
    struct key_map places; /* 1 + the offset in the list */
};

/* Does nothing if the key has a label already. */
void label_index_add(struct label_index *index, uint64_t key, struct slice label);

/* Empty if there is none. Valid until the next label is added. */
struct slice label_index_get(const struct label_index *index, uint64_t key);

void label_index_free(struct label_index *index);
