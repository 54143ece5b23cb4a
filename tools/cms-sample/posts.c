#include "posts.h"

#include "base/clock.h"
#include "base/program.h"
#include "base/rows/front.h"
#include "tags.h"
#include "text/detect/refusal.h"
#include "text/read/record_keys.h"

struct walk {
    struct sample *sample;
    struct post_settings *settings;
    struct record_reader reader;

    struct buffer tags;
    uint64_t records;
    int64_t started, due;
    struct front front;
    bool is_holding; /* the last post's tags, until the next post bears out its time or not */

    /* For the records inside a page. */
    struct json *pages;
    struct json_plan each;
    struct layout layout;
    struct splitter splitter;
    struct field_values values;
    struct asked_fields asked;
    struct names page_paths;
    uint64_t page_count;
    bool failed;
};

static bool goes_by_arrival(const struct post_settings *settings)
{
    return settings->every && settings->rate == 0 &&
           !strcmp(settings->reading.fields[ROLE_TIME], FIELD_NONE);
}

/* A gap in the input gives one report, not one for every interval in it. */
static void reach(struct walk *walk, int64_t time)
{
    int64_t every = walk->settings->every;
    if (walk->due != NEVER && time < walk->due)
        return;
    if (walk->due != NEVER)
        trends_report(&walk->settings->report, walk->sample);
    walk->due = time_round_down(time, every) + every;
}

static void offer_tags(struct walk *walk)
{
    walk->is_holding = false;
    if (!walk->tags.size)
        return;
    sample_offer(walk->sample, buffer_slice(&walk->tags));
    if (walk->settings->every_record)
        trends_report(&walk->settings->report, walk->sample);
}

static bool keep_time(struct walk *walk, struct field_values *values)
{
    const struct post_settings *settings = walk->settings;
    int64_t time = settings->rate > 0 ? time_at_rate((double)walk->records, settings->rate) : 0;
    if (!settings->every || goes_by_arrival(settings))
        return true;
    if (settings->rate == 0 && !field_values_time(values, &time))
        return false;
    walk->records++;
    int64_t last = walk->front.previous;
    front_see(&walk->front, time);
    if (walk->is_holding) {
        reach(walk, last < walk->front.time ? last : walk->front.time);
        offer_tags(walk);
    }
    walk->is_holding = time > walk->front.time && (walk->due == NEVER || time >= walk->due);
    if (!walk->is_holding)
        reach(walk, walk->front.time);
    return true;
}

/* Its escapes would hide tags, and its other fields would bring false ones. */
static void refuse_json(struct walk *walk, struct slice line)
{
    static struct names paths;
    names_free(&paths);
    if (!layout_read_paths(&walk->splitter, line, &paths))
        return;
    refusal_for_text(&paths);
    program_fail("%s: %s", record_reader_name(&walk->reader), error_message());
}

/* `line` has been split by `values`. */
static bool take_post(struct walk *walk, struct field_values *values, struct slice line)
{
    struct post_settings *settings = walk->settings;
    const struct record *record = &values->splitter->record;
    bool (*add)(struct buffer *, struct slice, bool) =
        settings->hashtags ? tags_add_hashtags : tags_add;
    bool from_field = layout_has(values->layout, ROLE_CLIENT);
    if (!from_field && slice_starts_with(line, "{"))
        refuse_json(walk, line);
    if (!keep_time(walk, values))
        return false;
    walk->tags.size = 0;
    if (!add(&walk->tags,
             from_field ? layout_text(values->layout, values->splitter, ROLE_CLIENT) : line,
             settings->fold_case))
        return false;
    for (size_t i = 0; record->more_role == ROLE_CLIENT && i < record->more.count; i++)
        if (!add(&walk->tags, record->more.items[i], settings->fold_case))
            return false;
    for (size_t i = 0; i < settings->reading.extras.count; i++)
        if (!add(&walk->tags,
                 layout_text(values->layout, values->splitter,
                             layout_extra_field(&settings->reading, i)),
                 settings->fold_case))
            return false;
    if (!walk->is_holding)
        offer_tags(walk);
    return true;
}

static void take_element(void *context, unsigned path, const char *text, size_t size)
{
    struct walk *walk = context;
    struct slice element = slice_trim((struct slice){text, size});
    (void)path;
    if (!walk->settings->tagged) {
        sample_offer(walk->sample, element);
        walk->asked.records++;
    } else if (!walk->failed) {
        bool is_split =
            layout_split(&walk->layout, &walk->splitter,
                         splitter_strip(&walk->splitter, &walk->layout, element)) == SPLIT_DONE;
        if (is_split)
            asked_fields_note(&walk->asked, &walk->settings->reading, &walk->layout,
                              &walk->splitter);
        walk->failed = !(is_split && take_post(walk, &walk->values, element)) &&
                       !record_reader_reject(&walk->reader);
    }
}

static bool take_record(struct walk *walk)
{
    struct record_reader *reader = &walk->reader;
    if (!walk->pages && reader->is_bad)
        return true;
    if (!walk->pages && reader->reading.keys.count && !record_keys_key(reader).size &&
        !record_keys_note_lack(reader))
        return false;
    if (!walk->pages)
        return take_post(walk, &reader->values, reader->line) || record_reader_reject(reader);
    if (!slice_trim(reader->line).size)
        return true;
    if (!walk->page_count++)
        layout_read_paths(&walk->splitter, reader->line, &walk->page_paths);
    const char *fault = json_each(walk->pages, reader->line.data, reader->line.size, &walk->each,
                                  take_element, walk);
    if (fault && !walk->failed)
        return error_set("not a JSON object (%s)", fault) || record_reader_reject(reader);
    return !walk->failed;
}

static bool read_file(struct walk *walk)
{
    struct record_reader *reader = &walk->reader;
    bool by_arrival = goes_by_arrival(walk->settings);
    if (by_arrival && reader->text.stored)
        return error_set("%s has no times for --every to go by: give --time or --rate",
                         reader->text.input.name);
    for (enum step step = STEP_READY; step != STEP_END;) {
        if (by_arrival)
            reach(walk, clock_steady() - walk->started);
        for (enum reader_step next; (next = record_reader_next(reader)) != READER_DRAINED;)
            if (next == READER_FAILED || (next == READER_RECORD && !take_record(walk)))
                return false;
        step = record_reader_fill(reader, by_arrival ? walk->started + walk->due : NEVER);
        if (step == STEP_FAILED)
            return false;
    }
    return true;
}

/* The fields are then those of the records inside, and the reader yields whole lines. */
static bool prepare_for_pages(struct walk *walk, struct read_options *reading)
{
    walk->layout.format = formats;
    walk->values = (struct field_values){&walk->settings->reading, &walk->layout, &walk->splitter,
                                         .times.format = reading->time_format};
    layout_resolve(&walk->layout, &(struct names){}, reading->fields);
    layout_resolve_tested(&walk->layout, &(struct names){}, reading);
    walk->asked = asked_fields_start(reading);
    *reading = (struct read_options){READ_KEYS, .fields[ROLE_TIME] = FIELD_NONE,
                                     .strict = reading->strict};
    json_plan_set(&walk->each, &walk->settings->each, 1);
    walk->pages = json_create();
    return walk->pages || error_set("not enough memory");
}

bool posts_sample(struct sample *sample, struct post_settings *settings, char **paths)
{
    static struct walk walk;
    struct read_options reading = settings->reading;
    walk = (struct walk){sample, settings, .started = clock_steady(), .due = NEVER, FRONT_START};
    if (settings->each && !prepare_for_pages(&walk, &reading))
        return false;
    record_reader_open(&walk.reader, &reading, paths);
    for (enum step step; (step = record_reader_next_file(&walk.reader)) != STEP_END;)
        if (step == STEP_FAILED || !read_file(&walk))
            return false;
    if (walk.is_holding) {
        reach(&walk, walk.front.previous);
        offer_tags(&walk);
    }
    if (!asked_fields_check(&walk.asked, &settings->reading))
        return false;
    if (walk.page_count && !walk.asked.records) {
        refusal_for_field(slice_of(settings->each), &walk.page_paths);
        return error_set("%s; it must lead to objects, and an array needs [] after its name",
                         error_message());
    }
    if (settings->tagged && !(settings->every_record && sample->seen))
        trends_report(&settings->report, sample);
    return true;
}
