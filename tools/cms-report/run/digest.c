#include "digest.h"

#include "wire/results.h"

constexpr size_t MOST_INCIDENTS = 100;
constexpr size_t MOST_CLIENTS = 100;

int64_t digest_grace(const struct pacing *pacing, int64_t every)
{
    return pacing->window + every;
}

void digest_start(struct digest *digest, const struct report *blank, int64_t every)
{
    digest->every = every;
    digest->last = *blank;
    digest->following.grace = digest_grace(blank->pacing, every);
    digest->connected.grace = NEVER;
    digest->pairs.length = blank->query->list ? blank->query->list : SIZE_MAX;
    digest->clients.length = MOST_CLIENTS;
}

static int earliest_first(const void *left, const void *right)
{
    const struct incident *a = left;
    const struct incident *b = right;
    return a->start != b->start
               ? (a->start < b->start ? -1 : 1)
               : slice_compare(names_get(&a->servers, 0), names_get(&b->servers, 0));
}

static int highest_first(const void *left, const void *right)
{
    const struct incident *a = left;
    const struct incident *b = right;
    if (a->peak != b->peak)
        return a->peak > b->peak ? -1 : 1;
    return a->weight != b->weight ? (a->weight > b->weight ? -1 : 1) : earliest_first(a, b);
}

static int largest_first(const void *left, const void *right)
{
    const struct incident *a = left;
    const struct incident *b = right;
    return a->servers.count != b->servers.count ? (a->servers.count > b->servers.count ? -1 : 1)
                                                : earliest_first(a, b);
}

static void keep_ended(struct digest *digest, int64_t time)
{
    for (struct incident ended; incidents_take_ended(&digest->following, time, &ended);
         digest->incident_count++)
        array_add(&digest->incidents, ended);
    if (time != NEVER && digest->incidents.count < 2 * MOST_INCIDENTS)
        return;
    array_sort(&digest->incidents, highest_first);
    for (; digest->incidents.count > MOST_INCIDENTS; digest->incidents.count--)
        incident_free(array_last(&digest->incidents));
}

static void note_peaks(struct digest *digest, const struct report *report)
{
    static struct buffer value;
    const struct findings *findings = report->findings;
    RESULTS_EACH_PAIR (pair, report->results)
        peaks_offer(&digest->pairs, report->results->cursor.text, 2, pair->similarity);
    for (size_t i = 0; i < findings->wide_count && i < MOST_CLIENTS; i++) {
        const struct wide_client *client = &findings->wide[i];
        value.size = 0;
        results_add_wide_client(&value, (struct notation){','}, client);
        peaks_offer(&digest->clients, buffer_slice(&value), 1,
                    client->servers << 32 |
                        (client->requests < UINT32_MAX ? client->requests : UINT32_MAX));
    }
    if (findings->unsure != UNSURE_UNKNOWN && findings->unsure > digest->most_unsure)
        digest->most_unsure = findings->unsure;
    if (findings->servers > digest->most_servers)
        digest->most_servers = findings->servers;
}

void digest_add(struct digest *digest, const struct report *report)
{
    if (!report->results->is_repeat || !digest->series.count)
        note_peaks(digest, report);
    digest->last = *report;
    series_add(&digest->series, report, digest->every);
    keep_ended(digest, report_time(report));
    incidents_add(&digest->following, report);
    incidents_add(&digest->connected, report);
}

static void add_connected(struct digest *digest, struct buffer *fields)
{
    ARRAY(struct incident) all = {};
    for (struct incident ended; incidents_take_ended(&digest->connected, NEVER, &ended);)
        array_add(&all, ended);
    array_sort(&all, largest_first);
    ARRAY_EACH (incident, &all) {
        struct group group = incident_group(incident);
        results_add_lists(fields, &(struct findings){.groups = &group, .group_count = 1});
        incident_free(incident);
    }
    array_free(&all);
}

void digest_finish(struct digest *digest)
{
    keep_ended(digest, NEVER);
    array_sort(&digest->incidents, earliest_first);
    struct buffer fields = {};
    add_connected(digest, &fields);
    peaks_take(&digest->clients, &fields, " reach=");
    peaks_take(&digest->pairs, &fields, " pair=");
    digest->whole =
        (struct results_reader){.lines.input = {"the run", -1}, .query.tau = PAIRS_NO_TAU};
    results_parse(&digest->whole, buffer_slice(&fields), nullptr);
    buffer_free(&fields);
}

void digest_free(struct digest *digest)
{
    ARRAY_EACH (incident, &digest->incidents)
        incident_free(incident);
    array_free(&digest->incidents);
    incidents_free(&digest->following);
    incidents_free(&digest->connected);
    results_close(&digest->whole);
    *digest = (struct digest){};
}
