#include "text/detect/infer.h"

static bool hints_at_address(struct slice name)
{
    char string[64];
    return slice_to_string(name, string, sizeof string) &&
           (strcasestr(string, "ip") || strcasestr(string, "addr") || strcasestr(string, "client"));
}

/* With one of server and client known in a table of the plain shape, the other is its neighbour.
 * Any integer passes for a client, so that needs a hint from its name. */
static void infer_neighbour(struct layout *layout, const struct read_options *reading,
                            const struct names *names)
{
    int *columns = layout->columns;
    int server = layout_has(layout, ROLE_TIME) ? 1 : 0;
    if (!layout->separator || layout->column_count != (size_t)server + 2 || columns[ROLE_TIME] > 0)
        return;
    if (columns[ROLE_CLIENT] == NO_COLUMN &&
        hints_at_address(names_get(names, (uint32_t)server + 1)) &&
        columns[ROLE_SERVER] != server + 1)
        columns[ROLE_CLIENT] = server + 1;
    if (!reading->fields[ROLE_SERVER] && columns[ROLE_SERVER] == NO_COLUMN &&
        columns[ROLE_CLIENT] == server + 1)
        columns[ROLE_SERVER] = server;
}

/* nginx gives these as server_name to a block that serves any site. */
static bool is_any_site(struct slice name)
{
    return !name.size || slice_is(name, "_");
}

/* Takes a field of dates with no usual name for the time. False if there are several. */
static bool infer_time(struct layout_scores *scores, struct layout *layout,
                       const struct names *names)
{
    constexpr uint32_t MOST_TRIED = 64;
    const struct layout untimed = *layout;
    int found = 0;
    for (uint32_t i = 0; i < names->count && i < MOST_TRIED; i++) {
        char name[LAYOUT_PATH_SIZE] = "";
        struct layout trial = untimed;
        slice_to_string(names_get(names, i), name, sizeof name);
        layout_prefer(&trial, ROLE_TIME, names, name);
        if (layout_has(&trial, ROLE_TIME) &&
            layout_score_any(scores, &trial, ROLE_TIME, timestamp_is_date)) {
            *layout = trial;
            found++;
        }
    }
    return found < 2;
}

enum role infer_fields(struct layout_scores *scores, struct layout *layout,
                       const struct names *names)
{
    const struct read_options *reading = scores->reading;
    if (!reading->fields[ROLE_TIME] && !layout_has(layout, ROLE_TIME) &&
        !infer_time(scores, layout, names))
        return ROLE_TIME;
    infer_neighbour(layout, reading, names);
    if (!reading->fields[ROLE_SERVER] && layout_score_any(scores, layout, ROLE_SERVER, is_any_site))
        layout_prefer(layout, ROLE_SERVER, names, "host|http_host|vhost");
    return ROLE_COUNT;
}
