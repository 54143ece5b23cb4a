#include "screen.h"

#include "base/io/escape.h"
#include "wire/prose.h"

#include <math.h>

constexpr int LONGEST_NAME = 39; /* as an IPv6 address may be */
constexpr int MOST_TIMELINES = 12;
constexpr int MOST_COLUMNS = 6;

/* Gathers cells that end in a tab or a newline, to be lined up. */
struct columns {
    struct buffer text;
    const char *sides; /* l or r for each */
};

static int characters_in(struct slice text)
{
    int count = 0;
    for (size_t at = 0; at < text.size; at++)
        count += (text.data[at] & 0xC0) != 0x80;
    return count;
}

static void write_columns(struct buffer *out, struct columns *columns)
{
    int widths[MOST_COLUMNS] = {};
    for (int printing = 0; printing < 2; printing++) {
        for (struct slice rest = buffer_slice(&columns->text); rest.size;) {
            struct slice row = slice_cut(&rest, '\n');
            for (int column = 0; row.size; column++) {
                struct slice cell = slice_cut(&row, '\t');
                int room = widths[column] - characters_in(cell);
                widths[column] -= room < 0 ? room : 0;
                if (!printing)
                    continue;
                bool to_right = columns->sides[column] == 'r';
                buffer_printf(out, "  %*s%.*s%*s", to_right ? room : 0, "", (int)cell.size,
                              cell.data, to_right || !row.size ? 0 : room, "");
            }
            buffer_add(out, "\n", printing == 1);
        }
    }
    buffer_free(&columns->text);
}

/* Cuts what was added since `start`, if it would push the other columns off the screen. */
static void shorten(struct buffer *out, size_t start, int most)
{
    if (characters_in(slice_after(buffer_slice(out), start)) <= most)
        return;
    out->size = start;
    for (int count = 0; (out->data[out->size] & 0xC0) == 0x80 || ++count < most;)
        out->size++;
    buffer_add_string(out, "…");
}

static void add_server(struct buffer *out, struct slice name)
{
    size_t start = out->size;
    escape_shown(out, name);
    shorten(out, start, LONGEST_NAME);
}

static void add_client(struct buffer *out, uint64_t key, struct slice label)
{
    size_t start = out->size;
    prose_client(out, key, label);
    shorten(out, start, LONGEST_NAME);
}

static void add_count(struct buffer *out, uint64_t count)
{
    buffer_add_byte(out, '\t');
    prose_count(out, count);
}

static void write_head(struct buffer *out, const struct survey *survey,
                       const struct screen_setting *setting)
{
    const struct replica *window = pairs_replica(survey->finder);
    const struct activity *all = &survey->activity.all;
    uint64_t files = 0;
    while (setting->files[files])
        files++;
    if (files == 1)
        escape_shown(out, slice_of(setting->files[0]));
    else
        prose_counted(out, files, "file");
    buffer_add_string(out, ": ");
    prose_counted(out, survey->slide.updates, "request");
    buffer_add_string(out, window->level ? " from more than " : " from ");
    prose_counted(out, window->held.client_count + window->held.lone_count, "client");
    buffer_add_string(out, " to ");
    prose_counted(out, survey->findings.servers, "server");
    buffer_add_byte(out, '\n');
    if (all->requests) {
        prose_period(out, all->first, all->last, setting->has_dates);
        buffer_add_string(out, setting->has_dates ? " UTC (" : " (");
        prose_duration(out, all->last - all->first);
        buffer_add_string(out, ")\n");
    }
    if (window->level)
        buffer_printf(out,
                      "These are estimates from the heavy clients and %.2g%% of the others, so a "
                      "light client may be "
                      "missing. --hold all makes them exact.\n",
                      100 * sample_rate(window->level));
}

static void write_pairs(struct buffer *out, struct survey *survey)
{
    if (!survey->findings.listed_count) {
        buffer_add_string(out, "\nNo two servers have a client in common.\n");
        return;
    }
    buffer_add_string(out, "\nStrongest pairs\n  " PAIR_SIMILARITY_HELP "\n");
    struct columns columns = {.sides = "lrrrl"};
    struct buffer *text = &columns.text;
    buffer_add_string(text, "servers\tsimilarity\tshared\tjaccard\tclients behind it\n");
    for (size_t i = 0; i < survey->findings.listed_count && i < SURVEY_PAIRS; i++) {
        struct listed_pair pair = pairs_listed(survey->finder, i);
        add_server(text, pair.a);
        buffer_add_string(text, " ~ ");
        add_server(text, pair.b);
        add_count(text, pair.similarity);
        add_count(text, pair.shared);
        buffer_printf(text, "\t%.2f\t", pair.jaccard);
        size_t start = text->size;
        pair.top_clients.count -= pair.top_clients.count == MOST_CONTRIBUTORS;
        prose_top_clients(text, &pair.top_clients);
        shorten(text, start, 2 * LONGEST_NAME);
        buffer_add_byte(text, '\n');
    }
    write_columns(out, &columns);
}

static void write_groups(struct buffer *out, const struct survey *survey)
{
    constexpr int LINE = 100;
    const struct findings *findings = &survey->findings;
    if (!findings->group_count)
        return;
    buffer_add_string(out, "\nGroups, connected by pairs of similarity ");
    prose_count(out, (uint64_t)survey->query.tau);
    buffer_add_string(out, " or more");
    if (findings->group_count > SURVEY_GROUPS)
        buffer_printf(out, " (the largest of %zu)", findings->group_count);
    for (size_t i = 0; i < findings->group_count && i < SURVEY_GROUPS; i++) {
        const struct group *group = &findings->groups[i];
        uint32_t names = 1;
        for (size_t used = group->servers[0].size;
             names < group->size && (used += group->servers[names].size + 1) < LINE - 30;)
            names++;
        size_t start = out->size;
        buffer_add_string(out, "\n  ");
        prose_group(out, &(struct group){group->size, group->servers}, names);
        shorten(out, start, LINE);
        start = out->size;
        buffer_add_string(out, "\n    by ");
        prose_top_clients(out, &group->top_clients);
        shorten(out, start, 2 * LINE);
    }
    buffer_add_byte(out, '\n');
}

static void write_clients(struct buffer *out, const struct findings *findings, bool has_dates)
{
    if (!findings->wide_count)
        return;
    buffer_add_string(out, "\nClients that reached the most servers (");
    prose_count(out, findings->reached);
    buffer_add_string(out, " reached more than one)\n");
    struct columns columns = {.sides = "lrrl"};
    struct buffer *text = &columns.text;
    buffer_printf(text, "client\tservers\trequests%s\n", findings->wide->has_times ? "\tseen" : "");
    for (size_t i = 0; i < findings->wide_count && i < SURVEY_CLIENTS; i++) {
        const struct wide_client *client = &findings->wide[i];
        add_client(text, client->key, client->label);
        add_count(text, client->servers);
        add_count(text, client->requests);
        if (client->has_times) {
            buffer_add_byte(text, '\t');
            prose_period(text, client->first, client->last, has_dates);
        }
        buffer_add_byte(text, '\n');
    }
    write_columns(out, &columns);
}

static void add_timeline(struct buffer *text, const struct activity_log *log,
                         const struct activity *activity, bool has_dates)
{
    static const char *const bars[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    int busiest = 0;
    for (int i = 0; i < ACTIVITY_PERIODS; i++)
        busiest = activity->periods[i] > activity->periods[busiest] ? i : busiest;
    buffer_add_byte(text, '\t');
    for (int i = 0; i < ACTIVITY_PERIODS; i++)
        buffer_add_string(text, bars[(int)ceil(8 * (double)activity->periods[i] /
                                               fmax((double)activity->periods[busiest], 1))]);
    int64_t start = log->start + log->span / ACTIVITY_PERIODS * busiest;
    buffer_add_byte(text, '\t');
    prose_time(text, start > activity->first ? start : activity->first, has_dates);
    buffer_add_byte(text, '\n');
}

struct timelines {
    struct columns columns;
    uint64_t shown[MOST_TIMELINES];
    size_t count;
    const struct activity_log *log;
    bool has_dates;
};

static void add_client_timeline(struct timelines *timelines, uint64_t key, struct slice label)
{
    for (size_t i = 0; i < timelines->count; i++)
        if (timelines->shown[i] == key)
            return;
    if (timelines->count == MOST_TIMELINES)
        return;
    timelines->shown[timelines->count++] = key;
    add_client(&timelines->columns.text, key, label);
    add_timeline(&timelines->columns.text, timelines->log, activity_of(timelines->log, key),
                 timelines->has_dates);
}

static void add_first_timeline(struct timelines *timelines, struct top_clients clients)
{
    if (clients.count)
        add_client_timeline(timelines, clients.clients[0].key, clients.clients[0].label);
}

static void write_when(struct buffer *out, struct survey *survey, bool has_dates)
{
    const struct findings *findings = &survey->findings;
    struct timelines timelines = {{.sides = "lll"}, .log = &survey->activity, has_dates};
    struct buffer *text = &timelines.columns.text;
    if (!survey->activity.all.requests)
        return;
    buffer_add_string(out, "\nWhen it happened\n");
    buffer_add_string(text, "requests of\tfrom start to end, ");
    prose_duration(text, survey->activity.span / ACTIVITY_PERIODS);
    buffer_add_string(text, " to a column\tbusiest from\neveryone");
    add_timeline(text, &survey->activity, &survey->activity.all, has_dates);
    for (size_t i = 0; i < findings->group_count && i < SURVEY_GROUPS; i++)
        add_first_timeline(&timelines, findings->groups[i].top_clients);
    for (size_t i = 0; i < findings->listed_count && i < SURVEY_PAIRS / 2; i++)
        add_first_timeline(&timelines, pairs_listed(survey->finder, i).top_clients);
    for (size_t i = 0; i < findings->wide_count && i < SURVEY_CLIENTS; i++)
        add_client_timeline(&timelines, findings->wide[i].key, findings->wide[i].label);
    write_columns(out, &timelines.columns);
}

/* A pair whose requests are spread evenly over n windows has 1/n² of its similarity in each, and a
 * burst has all of it in one. The tau that is advised lies between those. */
static void write_advice(struct buffer *out, struct survey *survey, const char *command)
{
    static const struct {
        int64_t length;
        const char *name;
    } windows[] = {{DAY, "1d"}, {3600 * SECOND, "1h"}, {600 * SECOND, "10m"}, {60 * SECOND, "1m"}};
    const struct findings *findings = &survey->findings;
    size_t choice = 0;
    while (choice + 1 < countof(windows) && windows[choice].length * 20 > survey->activity.span)
        choice++;
    double count = fmax((double)survey->activity.span / (double)windows[choice].length, 1);
    double tau = survey_rounded(fmax(survey->query.tau / count, 1));
    uint64_t widest = findings->wide_count ? findings->wide->servers : 2;
    uint64_t reach = findings->wide_count ? findings->wide[findings->wide_count - 1].servers : 2;
    reach = reach == widest || reach > widest / 4 ? reach : widest / 4;
    buffer_add_string(out, "\nNext\n");
    for (int line = 0; line < 3; line++) {
        buffer_add_string(out, "  ");
        escape_shown(out, slice_of(command));
        if (line == 1)
            buffer_printf(out, " --window all --reach %u    # clients that sweep\n",
                          (unsigned)reach);
        else
            buffer_printf(out, " --window %s --tau %.0f %s\n", windows[choice].name, tau,
                          line ? "--format html >page.html    # a page to send"
                               : "--summary    # incidents");
    }
}

void screen_write(struct buffer *out, struct survey *survey, const struct screen_setting *setting)
{
    write_head(out, survey, setting);
    write_pairs(out, survey);
    write_groups(out, survey);
    write_clients(out, &survey->findings, setting->has_dates);
    write_when(out, survey, setting->has_dates);
    if (survey->findings.servers > 1)
        write_advice(out, survey, setting->command);
}
