/* Takes a line apart into the fields that its layout wants. */
#pragma once

#include "text/format/layout.h"
#include "text/format/word_places.h"

/* One line's fields. */
struct record {
    struct slice fields[FIELD_COUNT];    /* as they stand in the line; data is null if missing */
    struct slice whole, body, container; /* as splitter_strip found them */
    ARRAY(struct slice) more;            /* a JSON path's values after its first */

    unsigned more_role;
    bool several; /* more than one path had several values */
};

/* The working memory for taking lines apart. A zeroed one may be used. */
struct splitter {
    const struct scan_kernel *kernel;
    struct json *json;
    struct json_plan plan;
    struct matcher matcher;
    ARRAY(struct json_values) found; /* for the first lines of the run */
    unsigned shapeless_runs;         /* still to be read without trying a shape */
    bool learns; /* for the owner to set, if a line need only be right up to its last field */
    unsigned matches;
    struct word_places words;
    ARRAY(uint32_t) ends;
    struct buffer copies;
    struct record record;
};

/* The line without any prefix that the layout allows. It is what is to be split. */
struct slice splitter_strip(struct splitter *splitter, const struct layout *layout,
                            struct slice line);

enum split { SPLIT_DONE, SPLIT_OPEN_QUOTE, SPLIT_BAD };

/* Fills splitter->record. SPLIT_BAD leaves the reason in error_message(). */
enum split layout_split(const struct layout *layout, struct splitter *splitter, struct slice line);

/* Splits the unread lines ahead, where that is quicker. It holds until the run or the layout
 * changes, when this must be called again or `found` emptied. */
void layout_split_ahead(const struct layout *layout, struct splitter *splitter,
                        const struct line_run *lines);

/* The same as layout_split for *text, which is line number *line of the run, joining later lines on
 * for as long as a quoted field runs. Moves *line to the last one used. SPLIT_OPEN_QUOTE if the run
 * ends first. */
enum split layout_split_lines(const struct layout *layout, struct splitter *splitter,
                              const struct line_run *lines, size_t *line, struct slice *text);

/* A field of the present record, cleaned. The time comes joined to its time of day. */
struct slice layout_text(const struct layout *layout, struct splitter *splitter, unsigned field);

/* Adds the paths in a line of JSON to `names`. False if it is not a JSON object. */
bool layout_read_paths(struct splitter *splitter, struct slice line, struct names *names);

/* The same for the keys in a line of key=value. */
void layout_read_keys(struct slice line, struct names *names);

/* Whether the present record tells of something other than a request. */
bool layout_is_other_kind(const struct layout *layout, struct splitter *splitter);

void splitter_free(struct splitter *splitter);
