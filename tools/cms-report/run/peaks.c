#include "peaks.h"

struct peak {
    uint64_t key, strength;
    uint64_t order; /* among equals, the first to come stays first */
    struct slice value;
};

static int strongest_first(const void *left, const void *right)
{
    const struct peak *a = left;
    const struct peak *b = right;
    return a->strength != b->strength ? (a->strength > b->strength ? -1 : 1)
           : a->order < b->order      ? -1
                                      : 1;
}

static void trim(struct peaks *peaks, size_t length)
{
    array_sort(&peaks->kept, strongest_first);
    for (; peaks->kept.count > length; peaks->kept.count--) {
        peaks->least = array_last(&peaks->kept)->strength;
        memory_free((char *)array_last(&peaks->kept)->value.data);
    }
    key_map_free(&peaks->places);
    for (size_t i = 0; i < peaks->kept.count; i++)
        *key_map_at(&peaks->places, peaks->kept.items[i].key) = i + 1;
}

void peaks_offer(struct peaks *peaks, struct slice value, int name_count, uint64_t strength)
{
    if (peaks->least && strength <= peaks->least)
        return;
    struct slice figures = value;
    for (int i = 0; i < name_count; i++)
        slice_cut(&figures, ',');
    uint64_t key = hash_bytes(slice_between(value.data, figures.data), 0);
    uint64_t *place = key_map_at(&peaks->places, key);
    if (!*place) {
        array_add(&peaks->kept, (struct peak){});
        *place = peaks->kept.count;
    }
    struct peak *peak = &peaks->kept.items[*place - 1];
    if (peak->value.data && strength <= peak->strength)
        return;
    memory_free((char *)peak->value.data);
    *peak = (struct peak){
        key, strength, peaks->offered++, {memory_copy(value.data, value.size), value.size}};
    if (peaks->kept.count / 2 > peaks->length)
        trim(peaks, peaks->length);
}

void peaks_take(struct peaks *peaks, struct buffer *out, const char *prefix)
{
    trim(peaks, peaks->length);
    ARRAY_EACH (peak, &peaks->kept) {
        buffer_add_string(out, prefix);
        buffer_add_slice(out, peak->value);
    }
    trim(peaks, 0);
    array_free(&peaks->kept);
    *peaks = (struct peaks){peaks->length};
}
