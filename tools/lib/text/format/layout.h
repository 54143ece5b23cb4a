/* Where the wanted fields are in one file's lines. */
#pragma once

#include "base/containers/names.h"
#include "text/format/read_options.h"

/* After a field for each role come these. The time of day is for when it is apart from its date. */
constexpr unsigned FIELD_TIME_OF_DAY = ROLE_COUNT;
constexpr unsigned FIELD_KIND = FIELD_TIME_OF_DAY + 1;
constexpr unsigned FIELD_CLIENT_PORT = FIELD_KIND + 1;
constexpr unsigned FIELD_SERVER_PORT = FIELD_CLIENT_PORT + 1;
constexpr unsigned FIELD_TESTED =
    FIELD_SERVER_PORT + 1; /* one for each --where, and then the extra ones */
constexpr unsigned FIELD_COUNT = FIELD_TESTED + MOST_CONDITIONS;
static_assert(FIELD_COUNT <= JSON_MOST_PATHS, "each field may have a path");

constexpr int NO_COLUMN = -1;
/* With a pattern, a column is a group, or from here on one of the line's words. */
constexpr int FIRST_WORD = 1 << 8;
constexpr int LAYOUT_PATH_SIZE = 256;

/* As the name of a field: use none, whatever the file has. */
#define FIELD_NONE "-"

struct layout {
    const struct format *format;
    char separator;      /* 0 unless it is a table */
    size_t column_count; /* that a line may not exceed; 0 if it may */
    /* The client is a known log's own field. No log writes that as an integer, so there one shows
     * that columns have moved. */
    bool own_client;
    bool server_is_host; /* so that its port and letter case do not count */
    bool has_pairs;      /* its lines are key=value */
    bool has_keys;       /* in which the space inside quotes counts */
    bool prefixed;       /* its lines may have a prefix, as in line_prefix.h */
    const struct pattern *pattern;
    unsigned field_count;     /* later fields are not used */
    int columns[FIELD_COUNT]; /* from 0; for JSON and pairs, 0 if there is a path */
    char paths[FIELD_COUNT][LAYOUT_PATH_SIZE];
};

/* Finds each role's field among `names`, the file's column names or JSON paths. `asked` has the
 * user's choice for each role, or null for the format's own. Returns the first role that was asked
 * for and is not there, or ROLE_COUNT. */
enum role layout_resolve(struct layout *layout, const struct names *names,
                         const char *const asked[ROLE_COUNT]);

/* Finds the fields that --where tests, and the extra ones. Returns the first that is not there, or
 * an empty name. */
struct slice layout_resolve_tested(struct layout *layout, const struct names *names,
                                   const struct read_options *reading);

static inline unsigned layout_extra_field(const struct read_options *reading, size_t number)
{
    return FIELD_TESTED + (unsigned)(reading->where.count + number);
}

/* With a pattern: if a line lacks its server, one that has it shows that by moving the client. */
static inline bool layout_server_leads(const struct layout *layout)
{
    return layout->columns[ROLE_SERVER] < layout->columns[ROLE_CLIENT];
}

static inline bool layout_is_json(const struct layout *layout)
{
    return !layout->separator && !layout->has_pairs && !layout->pattern;
}

/* Moves a role to the first of `choices`, between bars, that is among `names`, if any is. */
void layout_prefer(struct layout *layout, enum role role, const struct names *names,
                   const char *choices);

static inline bool layout_has(const struct layout *layout, unsigned field)
{
    return layout->columns[field] != NO_COLUMN;
}

/* Adds the names of the columns in a header line to `names`, making repeated ones distinct. */
void layout_read_header(struct slice line, char separator, struct names *names);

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
