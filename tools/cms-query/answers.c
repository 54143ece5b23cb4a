#include "answers.h"

#include "base/clock.h"
#include "base/io/escape.h"
#include "base/io/output.h"
#include "base/number.h"
#include "base/program.h"
#include "sketch/countmin/point_query.h"
#include "sketch/pairs/groups.h"
#include "sketch/pairs/pairs.h"
#include "sketch/window/queue.h"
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
    for (uint32_t i = 0; i < inquiry->snapshot->server_count; i++) {
        rows += inquiry->snapshot->servers[i].total;
        dense += inquiry->snapshot->servers[i].cells != nullptr;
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
                  inquiry->snapshot->server_count, dense);
    return true;
}

static int busiest_first(const void *left, const void *right)
{
    const struct server_sketch *a = left;
    const struct server_sketch *b = right;
    return a->total != b->total ? (a->total > b->total ? -1 : 1)
                                : server_name_order(a->name, b->name);
}

static bool answer_servers(struct inquiry *inquiry)
{
    size_t count = inquiry->snapshot->server_count;
    struct server_sketch *servers = memory_zeroed(count, sizeof *servers);
    for (size_t i = 0; i < count; i++)
        servers[i] = inquiry->snapshot->servers[i];
    qsort(servers, count, sizeof *servers, busiest_first);
    buffer_printf(&output, "server\trequests\tform\n");
    for (size_t i = 0; i < count; i++) {
        add_name(servers[i].name);
        buffer_printf(&output, "%u\t%s\n", servers[i].total, servers[i].cells ? "dense" : "sparse");
    }
    memory_free(servers);
    return true;
}

static const struct server_sketch *server_named(const struct inquiry *inquiry, const char *name)
{
    /* As given, or else as our own answers escape it. */
    char plain[NAME_LIMIT * ESCAPE_GROWTH];
    struct slice spellings[] = {slice_of(name), {"", 0}};
    if (spellings[0].size <= sizeof plain)
        spellings[1] = escape_undo_word(spellings[0], plain);
    for (size_t spelling = 0; spelling < countof(spellings); spelling++)
        for (uint32_t i = 0; i < inquiry->snapshot->server_count; i++)
            if (slice_equals(inquiry->snapshot->servers[i].name, spellings[spelling]))
                return &inquiry->snapshot->servers[i];
    error_record("no server '%s' is in the window; 'cms-query servers' lists those that are", name);
    return nullptr;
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

static bool answer_count(struct inquiry *inquiry)
{
    const struct server_sketch *server = server_named(inquiry, inquiry->operands[0]);
    uint64_t key;
    if (!server || !key_of(inquiry, inquiry->operands[1], &key))
        return false;
    struct point_count count = point_query(inquiry->snapshot, server, key);
    buffer_printf(&output, "server\tclient\trequests\tat_least\tat_most\tconfidence\n");
    add_name(server->name);
    add_name(slice_of(inquiry->operands[1]));
    buffer_printf(&output, "%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%g\n", count.estimate,
                  count.at_least, count.at_most,
                  server->cells ? 1 - inquiry->reader->shape.delta : 1);
    return true;
}

/* The pair finder, on a snapshot of only these two. */
static bool answer_pair(struct inquiry *inquiry)
{
    const struct server_sketch *a = server_named(inquiry, inquiry->operands[0]);
    const struct server_sketch *b = a ? server_named(inquiry, inquiry->operands[1]) : nullptr;
    if (!b)
        return false;
    struct snapshot two = *inquiry->snapshot;
    two.servers = (struct server_sketch[]){*a, *b};
    two.server_count = 2;
    struct pair_query query = {.tau = PAIRS_NO_TAU, .list = 1, .textbook = true};
    struct pair_finder *bounder = pairs_create(&query);
    query.textbook = false;
    struct pair_finder *finder = pairs_create(&query);
    const struct findings *findings = pairs_find(finder, &two);
    struct listed_pair pair = findings->listed_count ? findings->listed[0] : (struct listed_pair){};

    buffer_printf(&output, "a\tb\tsimilarity\tat_most\tnoise\tcosine\tclients\n");
    add_name(a->name);
    add_name(b->name);
    buffer_printf(&output, "%" PRIu64 "\t%" PRIu64 "\t%.0f\t%.4f\t%s", pair.similarity,
                  pairs_find(bounder, &two)->quantiles[QUANTILE_100], findings->noise, pair.cosine,
                  pair.top_clients.count ? "" : "-");
    for (unsigned i = 0; i < pair.top_clients.count; i++) {
        const struct contributor *contributor = &pair.top_clients.clients[i];
        buffer_add_string(&output, i ? "|" : "");
        client_format_word(&output, contributor->address, contributor->label);
        buffer_printf(&output, " %.4f", contributor->share);
    }
    buffer_add_byte(&output, '\n');
    pairs_destroy(bounder);
    pairs_destroy(finder);
    return true;
}

struct client_total {
    const struct heavy_client *client;
    uint64_t requests, servers;
};

static int heaviest_first(const void *left, const void *right)
{
    const struct client_total *a = left;
    const struct client_total *b = right;
    if (a->requests != b->requests)
        return a->requests > b->requests ? -1 : 1;
    return (a->client->key > b->client->key) - (a->client->key < b->client->key);
}

static void add_to_total(struct client_total *total, uint32_t requests)
{
    total->requests += requests;
    total->servers += requests > 0;
}

static void total_up(const struct snapshot *snapshot, struct client_total *totals)
{
    struct roster roster = {.snapshot = snapshot};
    for (const struct server_sketch *server = snapshot->servers;
         server < snapshot->servers + snapshot->server_count; server++) {
        for (uint32_t i = 0; server->cells && i < snapshot->heavy_count; i++)
            add_to_total(&totals[i],
                         cells_get(server->cells, server->cell_size,
                                   shape_heavy_start(snapshot->shape) + snapshot->heavy[i].slot));
        uint64_t keys[SNAPSHOT_MOST_UNCOUNTED];
        uint32_t counts[SNAPSHOT_MOST_UNCOUNTED];
        struct server_sketch list = queue_count_clients(*server, keys, counts);
        for (uint32_t i = 0; i < list.listed; i++) {
            const struct heavy_client *heavy = roster_heavy_client(&roster, list.keys[i]);
            if (heavy)
                add_to_total(&totals[heavy - snapshot->heavy], list.counts[i]);
        }
    }
    roster_free(&roster);
}

static bool answer_clients(struct inquiry *inquiry)
{
    const struct snapshot *snapshot = inquiry->snapshot;
    uint64_t wanted = 10;
    if (inquiry->operands[0] && !number_parse_count(slice_of(inquiry->operands[0]), &wanted))
        program_misuse("'%s' is not a number of clients", inquiry->operands[0]);
    struct client_total *totals = memory_zeroed(snapshot->heavy_count, sizeof *totals);
    for (uint32_t i = 0; i < snapshot->heavy_count; i++)
        totals[i].client = &snapshot->heavy[i];
    if (snapshot->heavy_count)
        total_up(snapshot, totals);
    qsort(totals, snapshot->heavy_count, sizeof *totals, heaviest_first);
    buffer_printf(&output, "client\trequests\tservers\n");
    for (uint32_t i = 0; i < snapshot->heavy_count && i < wanted && totals[i].requests; i++) {
        client_format_word(&output, (uint32_t)totals[i].client->key, totals[i].client->label);
        buffer_printf(&output, "\t%" PRIu64 "\t%" PRIu64 "\n", totals[i].requests,
                      totals[i].servers);
    }
    memory_free(totals);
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
