#include "answers.h"

#include "base/clock.h"
#include "base/io/escape.h"
#include "base/io/output.h"
#include "base/number.h"
#include "base/program.h"
#include "sketch/pairs/groups.h"
#include "text/scan/address.h"

#include <inttypes.h>
#include <stdlib.h>

static void add_name(struct slice name)
{
    escape_word(&output, name);
    buffer_add_byte(&output, '\t');
}

static bool answer_status(struct inquiry *inquiry)
{
    const struct segment_reader *reader = inquiry->reader;
    const struct segment_status *status = &inquiry->status;
    const struct shape *shape = &reader->shape;

    uint64_t rows = 0;
    unsigned dense = 0;
    int readers = 0;
    const struct replica *window = inquiry->window;
    uint64_t held = 0;
    for (uint32_t i = 0; i < window->names.count; i++) {
        rows += replica_sketch(window, i)->total;
        dense += replica_sketch(window, i)->cells.data != nullptr;
        held += window->held.servers.items[i].clients;
    }
    for (int seat = 0; seat < SEGMENT_SEATS; seat++)
        readers += segment_is_locked(&reader->segment, SEGMENT_FIRST_SEAT_BYTE + seat, 1);
    bool alive = segment_is_locked(&reader->segment, SEGMENT_WRITER_BYTE, 1);

    buffer_add_string(&output, "segment\t");
    escape_word(&output, slice_of(reader->segment.name));
    buffer_add_byte(&output, '\n');
    buffer_printf(&output, "sketcher\t%s\nreaders\t%d\n", alive ? "running" : "dead", readers);
    buffer_printf(&output, "clock\t%s\nwindow\t%.10g\nslide\t%.10g\n",
                  stream_clock_names[reader->pacing.clock], time_in_seconds(reader->pacing.window),
                  time_in_seconds(reader->pacing.slide));
    buffer_printf(&output, "epsilon\t%g\ndelta\t%g\nseed\t%" PRIu64 "\nwidth\t%u\ndepth\t%u\n",
                  shape->epsilon, shape->delta, shape->seed, shape->width, shape->depth);
    buffer_printf(&output, "segment_bytes\t%zu\nsnapshots\t%" PRIu64 "\n", reader->segment.size,
                  status->place.number);
    if (status->place.number)
        buffer_printf(&output, "time\t%.16g\nage\t%.1f\n", time_in_seconds(status->slide.time),
                      time_in_seconds(clock_read(CLOCK_REALTIME) - status->wall_time));
    buffer_printf(&output, "updates\t%" PRIu64 "\nlate\t%" PRIu64 "\nskipped\t%" PRIu64 "\n",
                  status->slide.updates, status->slide.late, status->skipped);
    buffer_printf(&output, "requests\t%" PRIu64 "\nservers\t%u\ndense_servers\t%u\n", rows,
                  window->present, dense);
    buffer_printf(&output, "held_counts\t%" PRIu64 "\nsample\t%.4g\nleft_out\t%" PRIu64 "\n", held,
                  sample_rate(window->level), status->slide.left_out);
    return true;
}

/* A server, or a client with its key. */
struct ranked {
    struct slice name;
    uint64_t key, requests, servers;
};

typedef ARRAY(struct ranked) ranking;

static int busiest_first(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    if (a->requests != b->requests)
        return a->requests > b->requests ? -1 : 1;
    return a->name.size ? server_name_order(a->name, b->name) : a->key < b->key ? -1 : 1;
}

static bool answer_servers(struct inquiry *inquiry)
{
    const struct replica *window = inquiry->window;
    ranking servers = {};
    for (uint32_t i = 0; i < window->names.count; i++)
        if (replica_sketch(window, i)->total)
            array_add(&servers, (struct ranked){names_get(&window->names, i), i,
                                                replica_sketch(window, i)->total});
    array_sort(&servers, busiest_first);
    buffer_add_string(&output, "server\trequests\tform\n");
    ARRAY_EACH (server, &servers) {
        add_name(server->name);
        buffer_printf(&output, "%" PRIu64 "\t%s\n", server->requests,
                      replica_sketch(window, (uint32_t)server->key)->cells.data ? "dense"
                                                                                : "sparse");
    }
    array_free(&servers);
    return true;
}

/* As given, or else as our own answers escape it. */
static bool find_server(const struct inquiry *inquiry, const char *name, uint32_t *server)
{
    const struct replica *window = inquiry->window;
    char plain[NAME_LIMIT * ESCAPE_GROWTH];
    *server = names_find(&window->names, slice_of(name));
    if (*server == NAMES_ABSENT && strlen(name) <= sizeof plain)
        *server = names_find(&window->names, escape_undo_word(slice_of(name), plain));
    return (*server != NAMES_ABSENT && replica_sketch(window, *server)->total) ||
           error_set("no server '%s' is in the window; 'cms-query servers' lists those that are",
                     name);
}

static bool key_of(const struct inquiry *inquiry, const char *client, uint64_t *key)
{
    struct address address;
    if (inquiry->reader->text_clients) {
        struct buffer label = {};
        buffer_printf(&label, "%c%s", CLIENT_TEXT, client);
        *key = client_key_of_label(buffer_slice(&label));
        buffer_free(&label);
        return true;
    }
    if (!address_parse(slice_of(client), &address))
        return error_set("client '%s' is not an IP address", client);
    *key = address.label_size
               ? client_key_of_label((struct slice){address.label, sizeof address.label})
               : address.ipv4;
    return true;
}

/* Unless all of a client's requests are held, the truth lies between those that are and its cells.
 */
static bool answer_count(struct inquiry *inquiry)
{
    const struct replica *window = inquiry->window;
    const struct shape *shape = &inquiry->reader->shape;
    uint32_t server;
    uint64_t key;
    if (!find_server(inquiry, inquiry->operands[0], &server) ||
        !key_of(inquiry, inquiry->operands[1], &key))
        return false;
    struct sketch *sketch = replica_sketch(window, server);
    struct visit visit = held_counts_get(&window->held, key, server);
    uint64_t least = (uint64_t)visit.certain + visit.by_chance;
    uint64_t hash = hash_word(key, shape->hash_seed);
    bool is_held = !replica_unheld(window, server) || sample_has(sample_limit(window->level), hash);
    uint64_t most = is_held ? least : sketch_point(sketch, shape, key);
    uint64_t estimate = least = sketch->cells.data ? least : most;
    double confidence = 1;
    if (window->level == SAMPLE_NONE && least < most) {
        /* The same query for a client who made no requests gives the noise. */
        uint64_t noise = sketch_point(sketch, shape, hash);
        uint64_t slack = (uint64_t)(shape->epsilon * sketch->total);
        confidence = most > least + slack ? 1 - shape->delta : 1;
        least = most > least + slack ? most - slack : least;
        estimate = most > least + noise ? most - noise : least;
    }
    buffer_add_string(&output, "server\tclient\trequests\tat_least\tat_most\tconfidence\n");
    add_name(names_get(&window->names, server));
    add_name(slice_of(inquiry->operands[1]));
    buffer_printf(&output, "%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%g\n", estimate, least, most,
                  confidence);
    return true;
}

static bool answer_pair(struct inquiry *inquiry)
{
    uint32_t x;
    uint32_t y;
    double noise;
    if (!find_server(inquiry, inquiry->operands[0], &x) ||
        !find_server(inquiry, inquiry->operands[1], &y))
        return false;
    if (x == y)
        return error_set("a pair needs two different servers");
    struct listed_pair pair = pairs_describe(inquiry->finder, x, y, &noise);
    buffer_add_string(&output, "a\tb\tsimilarity\tat_most\tnoise\tcosine\tclients\n");
    add_name(pair.a);
    add_name(pair.b);
    buffer_printf(&output, "%" PRIu64 "\t%" PRIu64 "\t%.0f\t%.4f\t%s", pair.similarity,
                  pair.at_most, noise, pair.cosine, pair.top_clients.count ? "" : "-");
    for (unsigned i = 0; i < pair.top_clients.count; i++) {
        const struct contributor *client = &pair.top_clients.clients[i];
        buffer_add_string(&output, i ? "|" : "");
        client_format_word(&output, client->key, client->label);
        buffer_printf(&output, " %.4f", client->share);
    }
    buffer_add_byte(&output, '\n');
    return true;
}

static bool answer_clients(struct inquiry *inquiry)
{
    const struct held_counts *held = &inquiry->window->held;
    uint64_t wanted = 10;
    if (inquiry->operands[0] && !number_parse_count(slice_of(inquiry->operands[0]), &wanted))
        program_misuse("'%s' is not a number of clients", inquiry->operands[0]);
    ranking clients = {};
    for (size_t i = 0; i < held->slot_count; i++)
        if (held->slots[i].requests && held->slots[i].server != HELD_SHARED)
            array_add(&clients,
                      (struct ranked){{}, held->slots[i].key, held->slots[i].requests, 1});
    ARRAY_EACH (visits, &held->shared) {
        struct ranked client = {.key = visits->key, .servers = visits->width};
        for (uint32_t place = 0; place < visits->length; place++)
            client.requests +=
                (uint64_t)visits_at(visits, place).certain + visits_at(visits, place).by_chance;
        if (client.requests)
            array_add(&clients, client);
    }
    array_sort(&clients, busiest_first);
    clients.count = clients.count < wanted ? clients.count : wanted;
    buffer_add_string(&output, "client\trequests\tservers\n");
    ARRAY_EACH (client, &clients) {
        client_format_word(&output, client->key, label_index_get(&held->labels, client->key));
        buffer_printf(&output, "\t%" PRIu64 "\t%" PRIu64 "\n", client->requests, client->servers);
    }
    array_free(&clients);
    return true;
}

const struct question questions[] = {
    {"status", "", 0, 0, answer_status},
    {"servers", "", 0, 0, answer_servers},
    {"count", "SERVER CLIENT", 2, 2, answer_count},
    {"pair", "SERVER SERVER", 2, 2, answer_pair},
    {"clients", "[N]", 0, 1, answer_clients},
    {},
};
