/* Lines and their keys, a batch at a time, from one file after another. The key is the whole line,
 * or the field in the client's role. A record has several keys if its JSON path has. */
#pragma once

#include "text/read/record_keys.h"

constexpr int KEY_BATCH = 1024;

struct key_reader {
    struct record_reader reader;
    uint64_t hash_seed;

    /* The batch. Record i has the hashes from key_ends[i - 1] to key_ends[i]: none if its key is
     * missing or empty. Lines keep their line ends, and last until the next batch. */
    size_t record_count;
    struct slice lines[KEY_BATCH];
    int64_t times[KEY_BATCH]; /* if the layout has times */
    size_t key_ends[KEY_BATCH];
    ARRAY(uint64_t) hashes;

    /* If the reading keeps text: for each hash, its weight, and its text as by key_reader_join. */
    ARRAY(double) weights;
    ARRAY(struct slice) texts;
    struct buffer copies;
};

/* Appends a key after its group, if the reading has groups. */
void key_reader_join(struct buffer *out, const struct read_options *reading, struct slice group,
                     struct slice key);

/* `paths` ends with a null; with none it reads standard input. The feed must not move. */
void key_reader_start(struct key_reader *feed, const struct read_options *reading, char **paths);

/* At the end, reports any bad lines. */
[[nodiscard]] enum step key_reader_next(struct key_reader *feed, int64_t deadline);

static inline bool key_reader_has_times(const struct key_reader *feed)
{
    return record_reader_is_timed(&feed->reader);
}

static inline size_t key_reader_first_key(const struct key_reader *feed, size_t record)
{
    return record ? feed->key_ends[record - 1] : 0;
}

/* Gives every batch to `take`, with the first of `jobs`, or with the second on another thread for
 * the later half of a large first file. *took_both says whether what the second took is to be used.
 */
[[nodiscard]] bool key_reader_take_all(const struct read_options *reading, char **paths,
                                       void (*take)(void *job, const struct key_reader *feed),
                                       void *const jobs[2], bool *took_both);

void key_reader_close(struct key_reader *feed);
