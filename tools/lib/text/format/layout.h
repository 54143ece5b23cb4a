/* Where the wanted fields are in one file's lines, and how to take them out. */
#pragma once

#include "base/containers/names.h"
#include "text/format/formats.h"
#include "text/scan/json.h"
#include "text/scan/scan.h"

/* A field for each role, one for a time of day that stands apart from its date, and one that
 * shows what kind of line it is: the format's kind, or the time in brackets of a prefixed log. */
enum { FIELD_TIME_OF_DAY = ROLE_COUNT, FIELD_KIND, FIELD_COUNT };
static_assert((int)FIELD_COUNT <= (int)JSON_MOST_PATHS, "each field may have a path");

constexpr int NO_COLUMN = -1;
constexpr int LAYOUT_PATH_SIZE = 256;

/* As the name of a field: use none, whatever the file has. */
#define FIELD_NONE "-"

struct layout {
    const struct format *format;
    char separator;      /* 0 for JSON */
    size_t column_count; /* that a line may not exceed; 0 if it may */
    /* The client is a known log's own field. No log writes that as an integer, so there one shows
     * that columns have moved. */
    bool own_client;
    int columns[FIELD_COUNT]; /* from 0; for JSON, 0 if there is a path */
    char paths[FIELD_COUNT][LAYOUT_PATH_SIZE];
};

/* Finds each role's field among `names`, the file's column names or JSON paths. `asked` has the
 * user's choice for each role, or null for the format's own. Returns the first role that was asked
 * for and is not there, or ROLE_COUNT. */
enum role layout_resolve(struct layout *layout, const struct names *names,
                         const char *const asked[ROLE_COUNT]);

/* Moves a role to the first of `choices`, between bars, that is among `names`, if any is. */
void layout_prefer(struct layout *layout, enum role role, const struct names *names,
                   const char *choices);

static inline bool layout_has(const struct layout *layout, unsigned field)
{
    return layout->columns[field] != NO_COLUMN;
}

/* Adds the names of the columns in a header line to `names`, making repeated ones distinct. */
void layout_read_header(struct slice line, char separator, struct names *names);

/* Whether a line whose FIELD_KIND is `kind` tells of something other than a request. */
bool layout_is_other_kind(const struct layout *layout, struct slice kind);

static inline bool layout_has_client_port(const struct layout *layout)
{
    return layout->own_client && layout->format->traits & FORMAT_CLIENT_PORT;
}

/* Without the port that the format always adds, or the proxies listed after it. */
struct slice layout_bare_client(const struct layout *layout, struct slice text);

/* Blank, or nothing but separators, as spreadsheets save an empty row. */
bool line_is_empty(struct slice line, char separator);

static inline bool line_is_comment(struct slice line)
{
    return slice_starts_with(slice_trim(line), "#");
}

/* One line's fields. */
struct record {
    struct slice fields[FIELD_COUNT]; /* as they stand in the line; data is null if missing */
    ARRAY(struct slice) more;         /* a JSON path's values after its first */

    unsigned more_role;
    bool several; /* more than one path had several values */
};

/* The working memory for taking lines apart. A zeroed one may be used. */
struct splitter {
    const struct scan_kernel *kernel;
    struct json *json;
    struct json_plan plan;
    ARRAY(struct json_values) found; /* for the first lines of the run */
    ARRAY(uint32_t) ends;
    struct buffer copies;
    struct record record;
};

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
struct slice layout_text(const struct layout *layout, struct splitter *splitter, enum role role);

/* Adds the paths in a line of JSON to `names`. False if it is not a JSON object. */
bool layout_read_paths(struct splitter *splitter, struct slice line, struct names *names);

void splitter_free(struct splitter *splitter);
