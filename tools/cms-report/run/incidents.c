#include "incidents.h"

#include "sketch/pairs/contributors.h"
#include "sketch/pairs/groups.h"

/* A newcomer takes the lightest place. */
static void add_client(struct incident *incident, struct slice label, double weight)
{
    struct incident_client *lightest = incident->clients;
    for (struct incident_client *client = lightest; client < incident->clients + INCIDENT_CLIENTS;
         client++) {
        if (slice_equals(buffer_slice(&client->label), label)) {
            client->weight += weight;
            return;
        }
        lightest = client->weight < lightest->weight ? client : lightest;
    }
    lightest->label.size = 0;
    buffer_add_slice(&lightest->label, label);
    lightest->weight = weight;
}

static void add_server(struct incidents *incidents, size_t place, struct slice name)
{
    names_add(&incidents->open.items[place].servers, name);
    *key_map_at(&incidents->places, hash_bytes(name, 0)) = place + 1;
}

/* SIZE_MAX if the server is in no open incident. */
static size_t place_of(const struct incidents *incidents, struct slice name)
{
    size_t place = key_map_get(&incidents->places, hash_bytes(name, 0)) - 1;
    return place != SIZE_MAX && incidents->open.items[place].servers.count ? place : SIZE_MAX;
}

static void add_pairs(struct incident *incident, int64_t time, uint64_t pairs)
{
    if (time < incident->end)
        return;
    incident->pairs_now = (time == incident->end ? incident->pairs_now : 0) + pairs;
    incident->end = time;
    if (incident->pairs_now > incident->peak) {
        incident->peak = incident->pairs_now;
        incident->peak_time = time;
    }
}

static void absorb(struct incidents *incidents, size_t earlier, size_t later)
{
    struct incident *kept = &incidents->open.items[earlier];
    struct incident *joined = &incidents->open.items[later];
    if (joined->peak > kept->peak) {
        kept->peak = joined->peak;
        kept->peak_time = joined->peak_time;
    }
    add_pairs(kept, joined->end, joined->pairs_now);
    kept->weight += joined->weight;
    for (int i = 0; i < INCIDENT_CLIENTS; i++)
        if (joined->clients[i].weight > 0)
            add_client(kept, buffer_slice(&joined->clients[i].label), joined->clients[i].weight);
    for (uint32_t i = 0; i < joined->servers.count; i++)
        add_server(incidents, earlier, names_get(&joined->servers, i));
    incident_free(joined);
    incidents->open_count--;
}

static void add_group(struct incidents *incidents, const struct group *group, int64_t time)
{
    size_t place = SIZE_MAX;
    bool has_new = false;
    for (uint32_t i = 0; i < group->size; i++) {
        size_t other = place_of(incidents, group->servers[i]);
        has_new |= other == SIZE_MAX;
        if (other != SIZE_MAX && place != SIZE_MAX && other != place)
            absorb(incidents, other < place ? other : place, other < place ? place : other);
        place = other < place ? other : place;
    }
    if (place == SIZE_MAX) {
        place = incidents->open.count;
        array_add(&incidents->open, (struct incident){time, time, time});
        incidents->open_count++;
    }
    for (uint32_t i = 0; has_new && i < group->size; i++)
        add_server(incidents, place, group->servers[i]);
    struct incident *incident = &incidents->open.items[place];
    add_pairs(incident, time, group->pairs);
    incident->weight += (double)group->pairs;
    for (unsigned i = 0; i < group->top_clients.count; i++)
        add_client(incident, group->top_clients.clients[i].label,
                   group->top_clients.clients[i].share * (double)group->pairs);
}

static void close_gaps(struct incidents *incidents)
{
    size_t count = 0;
    key_map_free(&incidents->places);
    ARRAY_EACH (incident, &incidents->open) {
        if (incident->servers.count)
            incidents->open.items[count++] = *incident;
        for (uint32_t i = 0; i < incident->servers.count; i++)
            *key_map_at(&incidents->places, hash_bytes(names_get(&incident->servers, i), 0)) =
                count;
    }
    incidents->open.count = count;
}

void incidents_add(struct incidents *incidents, const struct report *report)
{
    if (incidents->open.count > 2 * incidents->open_count)
        close_gaps(incidents);
    for (size_t i = 0; i < report->findings->group_count; i++)
        add_group(incidents, &report->findings->groups[i], report_time(report));
}

bool incidents_take_ended(struct incidents *incidents, int64_t time, struct incident *ended)
{
    for (; incidents->next < incidents->open.count; incidents->next++) {
        struct incident *incident = &incidents->open.items[incidents->next];
        if (incident->servers.count && (time == NEVER || time - incident->end > incidents->grace)) {
            *ended = *incident;
            *incident = (struct incident){};
            incidents->open_count--;
            return true;
        }
    }
    incidents->next = 0;
    return false;
}

static int by_name(const void *left, const void *right)
{
    return server_name_order(*(const struct slice *)left, *(const struct slice *)right);
}

struct group incident_group(const struct incident *incident)
{
    static ARRAY(struct slice) names;
    names.count = 0;
    for (uint32_t i = 0; i < incident->servers.count; i++)
        array_add(&names, names_get(&incident->servers, i));
    array_sort(&names, by_name);
    struct group group = {incident->servers.count, names.items, .pairs = incident->peak};
    for (unsigned i = 0; i < INCIDENT_CLIENTS; i++)
        if (incident->clients[i].weight > 0)
            top_clients_rank(&group.top_clients,
                             (struct contributor){i, buffer_slice(&incident->clients[i].label),
                                                  incident->clients[i].weight / incident->weight});
    return group;
}

void incident_free(struct incident *incident)
{
    names_free(&incident->servers);
    for (int i = 0; i < INCIDENT_CLIENTS; i++)
        buffer_free(&incident->clients[i].label);
    *incident = (struct incident){};
}

void incidents_free(struct incidents *incidents)
{
    array_free(&incidents->open);
    key_map_free(&incidents->places);
}
