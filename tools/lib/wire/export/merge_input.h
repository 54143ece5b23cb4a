/* One of the exports being merged: how far it has been read, and the frame that it has in hand. */
#pragma once

#include "wire/export/read.h"

enum merge_input_state { FEED_NEW, FEED_NEEDS_HEADER, FEED_FLOWING, FEED_ENDED, FEED_LOST };

struct merge_input {
    struct input input;
    enum merge_input_state state;
    struct export_header header;
    bool has_frame;
    bool overdue; /* a slide has been closed without it, and it has not caught up */
    bool ahead;   /* its frame is from the future, and must not drag the others there */
    bool clock_named;
    struct export_frame frame;
    uint64_t first_rows;   /* a hash of the first frame that had any, or 0 */
    int64_t closed;        /* it has sent all it has up to this time */
    struct buffer missing; /* as it says itself */
};

static inline bool merge_input_is_over(const struct merge_input *feed)
{
    return feed->state >= FEED_ENDED;
}

static inline const char *merge_input_name(const struct merge_input *feed)
{
    return *feed->header.name ? feed->header.name : feed->input.name;
}

/* Takes the header from the bytes at hand, or else a frame. STEP_READY if it took the header, and
 * STEP_END if the input has stopped short, which error_message() then says. */
[[nodiscard]] enum step merge_input_digest(struct merge_input *feed);

/* Lets go of the frame. Fails if bytes follow a final one. */
[[nodiscard]] bool merge_input_finish_frame(struct merge_input *feed);

/* Adds to a list, between commas, the sites that it lacks for the slide that ends at `time`. */
void merge_input_add_missing(const struct merge_input *feed, int64_t time, struct buffer *out);
