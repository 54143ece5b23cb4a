#include "wire/export/merge_input.h"

#include "base/io/escape.h"

static enum step damaged(const struct merge_input *feed, const char *how)
{
    error_record("%s is damaged: %s", feed->input.name, how);
    return STEP_FAILED;
}

enum step merge_input_digest(struct merge_input *feed)
{
    struct slice body;
    enum step step = STEP_READY;
    if (feed->state == FEED_NEW &&
        (step = frames_take_magic(&feed->input, EXPORT_MAGIC, "an export")) == STEP_READY)
        feed->state = FEED_NEEDS_HEADER;
    if (step == STEP_READY)
        step = frame_take(&feed->input, &body);
    if (step == STEP_IDLE && feed->input.ended) {
        error_record("%s stops before its end: it was cut short, or its writer was killed",
                     merge_input_name(feed));
        return STEP_END;
    }
    if (step != STEP_READY)
        return step;
    if (feed->state == FEED_NEEDS_HEADER) {
        feed->state = FEED_FLOWING;
        return export_read_header(body, &feed->header)
                   ? STEP_READY
                   : damaged(feed, "its parameters are impossible");
    }
    feed->has_frame = export_frame_parse(body, &feed->frame);
    return feed->has_frame ? STEP_IDLE : damaged(feed, "a frame cannot be read");
}

bool merge_input_finish_frame(struct merge_input *feed)
{
    feed->has_frame = false;
    feed->missing.size = 0;
    buffer_add_slice(&feed->missing, feed->frame.missing);
    if (feed->frame.flags & EXPORT_CLOSES)
        feed->closed = feed->frame.slide_end;
    if (!(feed->frame.flags & EXPORT_FINAL))
        return true;
    feed->state = FEED_ENDED;
    feed->overdue = false;
    return !(feed->input.is_file ? input_require(&feed->input, 1) == STEP_READY
                                 : input_unread(&feed->input).size) ||
           error_set("%s goes on after its end: join exports with cms-merge, not cat",
                     feed->input.name);
}

void merge_input_add_missing(const struct merge_input *feed, int64_t time, struct buffer *out)
{
    /* A live site ends when its own source dies. */
    bool has_left = feed->state == FEED_ENDED && feed->header.live && feed->closed < time;
    bool itself = feed->overdue || feed->ahead || feed->state == FEED_LOST || has_left;
    if (!itself && !feed->missing.size)
        return;
    buffer_add_string(out, out->size ? "," : "");
    if (itself)
        escape_word(out, slice_of(merge_input_name(feed)));
    else
        buffer_add_slice(out, buffer_slice(&feed->missing));
}
