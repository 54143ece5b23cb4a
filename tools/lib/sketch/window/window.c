#include "sketch/window/window.h"

#include "base/containers/keyed_sort.h"
#include "base/program.h"

#include <inttypes.h>

/* Limits are looked at after set numbers of a pane's rows, so batching has no effect on results. */
constexpr uint32_t STRETCH = 4096;

struct pane_span window_recent_panes(const struct window *window)
{
    struct pane_span recent = {window->panes.items + window->panes.count};
    for (size_t open = 0; open < window->open_panes; recent.count++)
        open += (--recent.items)->is_open;
    return recent;
}

static void take_from_total(struct window *window, uint32_t server, uint32_t requests)
{
    window->present -= !(window->totals.items[server] -= requests);
    window->rows -= requests;
}

static void expire(struct window *window, int64_t gone)
{
    for (; window_panes(window).count && window_panes(window).items->end <= gone;
         window->first_pane++) {
        struct pane *pane = window_panes(window).items;
        ARRAY_EACH (count, &pane->held)
            take_from_total(window, count_server(*count), count->requests);
        ARRAY_EACH (count, &pane->unheld)
            take_from_total(window, count_server(*count), count->requests);
        ARRAY_EACH (each, &pane->cells)
            take_from_total(window, each->server, each->cells.total);
        window->held -= pane->held.count;
        array_add(&window->leaving, *pane);
    }
    if (window->first_pane > window->panes.count / 2) {
        array_drop_first(&window->panes, window->first_pane);
        window->first_pane = 0;
    }
}

/* Finds or makes the open pane. It is nearly always the newest. */
static struct pane *open_pane(struct window *window, int64_t end, bool restored)
{
    size_t at = window->panes.count;
    while (at > window->first_pane && window->panes.items[at - 1].end > end)
        at--;
    for (size_t same = at; same > window->first_pane && window->panes.items[same - 1].end == end;
         same--) {
        struct pane *pane = &window->panes.items[same - 1];
        if (pane->is_open && pane->restored == restored)
            return pane;
    }
    struct pane pane = {end, true, restored};
    if (!window->settings.hold) {
        pane.level = SAMPLE_NONE;
        pane.heavy = pane.bar = UINT32_MAX;
        window->is_inexact = true;
    }
    array_insert(&window->panes, at, pane);
    window->open_panes++;
    return &window->panes.items[at];
}

static void forget_leaving(struct window *window)
{
    ARRAY_EACH (pane, &window->leaving)
        pane_free(pane);
    window->leaving.count = 0;
}

/* Numbers the servers that have requests afresh, since an endless stream may bring endless names.
 */
static void forget_absent_servers(struct window *window)
{
    struct names kept = {};
    uint32_t *numbers = memory_zeroed(window->servers.count, sizeof *numbers);
    for (uint32_t i = 0; i < window->servers.count; i++) {
        uint64_t total = window->totals.items[i];
        numbers[i] = total ? names_add(&kept, names_get(&window->servers, i)) : NAMES_ABSENT;
        if (total)
            window->totals.items[numbers[i]] = total;
    }
    window->held = 0;
    struct pane_span panes = window_panes(window);
    ARRAY_EACH (pane, &panes) {
        pane_renumber(pane, numbers);
        window->held += pane->held.count;
    }
    memory_free(numbers);
    names_free(&window->servers);
    window->servers = kept;
    window->present = window->context.server_count = window->totals.count = kept.count;
    window->numbers.count = 0;
    window->was_read = false;
}

static void note_omission(struct window *window, struct pane *pane, struct omission more)
{
    omission_add(&pane->omitted, more);
    window->left_out += more.requests;
    window->is_inexact |= more.servers > 0;
}

/* A few places stay free, so that a new server has time to show that it is busy. */
static void leave_out_quietest(struct window *window)
{
    size_t kept = window->settings.most_servers - window->settings.most_servers / 32;
    size_t count = window->totals.count;
    struct keyed *ranks = memory_zeroed(count, sizeof *ranks);
    for (size_t i = 0; i < count; i++)
        ranks[i] = (struct keyed){~window->totals.items[i] << 32 | i, i};
    keyed_select(ranks, count, kept);
    struct omission omitted = {.largest = window->totals.items[ranks[kept].value]};
    for (size_t i = kept; i < count; i++) {
        uint64_t *total = &window->totals.items[ranks[i].value];
        omitted.servers += *total > 0;
        omitted.requests += *total;
        *total = 0;
    }
    memory_free(ranks);
    window->rows -= omitted.requests;
    note_omission(window, array_last(&window->panes), omitted);
    forget_absent_servers(window);
}

/* With `slack`, a window that must go on may have that many servers too many. */
static bool keep_within_limits(struct window *window, uint64_t slack)
{
    for (uint32_t i = 0; window->rows > UINT32_MAX && i < window->servers.count; i++)
        if (window->totals.items[i] > UINT32_MAX)
            return error_set("server '%.*s' has more than %" PRIu32
                             " requests in one window: shorten --window",
                             SLICE_SHOWN(names_get(&window->servers, i)), UINT32_MAX);
    uint64_t most = window->settings.most_servers;
    if (window->present > most && !window->must_go_on)
        return error_set("more than %" PRIu64 " servers in one window, such as '%.*s': raise "
                         "--max-servers, or check that servers and clients are not swapped",
                         most, SLICE_SHOWN(names_get(&window->servers, window->servers.count - 1)));
    if (window->present > most + slack)
        leave_out_quietest(window);
    return true;
}

static void review_hold(struct window *window, bool closing)
{
    struct pane_span panes = window_panes(window);
    if (hold_enforce(window->settings.hold, panes, &window->context, closing))
        window->was_read = false;
    window->next_review = hold_next_review(window->settings.hold, panes);
    window->is_inexact |= window->context.load.counters != nullptr;
    window->held = 0;
    ARRAY_EACH (pane, &panes)
        window->held += pane->held.count;
}

static uint32_t learn_server(struct window *window, const struct batch *batch, uint32_t server)
{
    uint32_t number = names_add(&window->servers, names_get(batch->server_names, server));
    array_extend(&window->totals, window->servers.count);
    window->context.server_count = window->servers.count;
    window->numbers.items[server] = number + 1;
    return number;
}

/* Writes a count for each row, and adds them to the totals. */
ALWAYS_INLINE void count_rows(struct window *window, struct row_run rows,
                              struct count *restrict counts, bool plain)
{
    const struct batch *batch = rows.batch;
    const struct summary *summary = plain ? nullptr : batch->summary;
    const uint32_t *numbers = window->numbers.items;
    uint64_t *totals = window->totals.items;
    uint64_t added = 0;
    size_t arrivals = 0;
    for (size_t row = rows.first; row < rows.end; row++) {
        uint32_t named = plain ? batch->servers[row] : batch->servers[row] & ~BATCH_LABELLED;
        uint32_t server = numbers[named] - 1;
        if (UNLIKELY(server == NAMES_ABSENT)) {
            server = learn_server(window, batch, named);
            totals = window->totals.items;
        }
        uint32_t requests = summary ? summary->requests[row] : 1;
        arrivals += !totals[server];
        totals[server] += requests;
        added += requests;
        *counts++ = (struct count){
            plain ? batch->clients[row] : batch_key(batch, row),
            summary && summary->by_chance[row] ? server | COUNT_BY_CHANCE : server, requests};
    }
    window->present += arrivals;
    window->rows += added;
}

/* The counts from `first` on are those of the rows that are held, in the same order. */
static void add_labels(struct pane *pane, struct row_run rows, size_t first)
{
    bool all_held = pane->held.count - first == rows.end - rows.first;
    for (size_t row = rows.first; row < rows.end && first < pane->held.count; row++) {
        if (!all_held && batch_key(rows.batch, row) != pane->held.items[first].key)
            continue;
        first++;
        struct slice label = batch_label(rows.batch, row);
        if (label.size && label.data[0] != CLIENT_KEY)
            labels_add(&pane->labels, label);
    }
}

static void add_stretch(struct window *window, struct pane *pane, struct row_run rows)
{
    const struct batch *batch = rows.batch;
    size_t first = pane->held.count;
    uint64_t before = window->rows;
    array_extend(&window->numbers, batch->server_names->count);
    array_resize(&pane->held, first + rows.end - rows.first);
    if (batch->summary || batch->labels.size)
        count_rows(window, rows, pane->held.items + first, false);
    else
        count_rows(window, rows, pane->held.items + first, true);
    pane->rows += window->rows - before;
    pane->added += rows.end - rows.first;
    if (batch->summary && batch->summary->cells) {
        struct count all = pane->held.items[--pane->held.count];
        cells_add(
            pane_cells(pane, count_server(all)), window->context.shape,
            &(struct cells){(void *)batch->summary->cells, sizeof(uint32_t), .total = all.requests},
            1);
    } else if (pane->level || window->context.load.counters) {
        pane_sift(pane, &window->context, first, true);
    }
    if (batch->labels.size)
        add_labels(pane, rows, first);
    window->held += pane->held.count - first;
}

static bool take_summary(struct window *window, struct pane *pane, const struct summary *summary)
{
    if (summary->level && !window->context.shape)
        return error_set(
            "the export has only sketches of some requests, so it cannot be counted exactly");
    pane->imported |= summary->level > 0;
    pane->level = summary->level > pane->level ? summary->level : pane->level;
    window->is_inexact |= pane->imported;
    note_omission(window, pane, summary->omitted);
    return true;
}

static bool end_stretch(struct window *window, struct pane *pane)
{
    /* Labels may be long, and a client that repeats has one for each row until it is combined. */
    constexpr size_t MANY_LABEL_BYTES = 32 << 20;
    if (!keep_within_limits(window, window->settings.most_servers))
        return false;
    pane_settle(pane, &window->context, false);
    if (pane->labels.size > 2 * pane->labels_when_combined + MANY_LABEL_BYTES ||
        pane->held.count > 8 * pane->held_when_combined + 2 * HOLD_USUAL + STRETCH) {
        window->held -= pane_combine(pane);
        pane_tidy_labels(pane);
        pane->labels_when_combined = pane->labels.size;
    }
    if (window->held > window->next_review)
        review_hold(window, false);
    else if (pane->heavy && window->context.load.counters)
        pane_set_bar(pane, client_load_noise(&window->context.load));
    return true;
}

bool window_add(struct window *window, const struct row_run *rows)
{
    const struct batch *batch = rows->batch;
    expire(window, rows->gone);
    if (batch->naming != window->naming)
        window->numbers.count = 0;
    window->naming = batch->naming;
    struct pane *pane = open_pane(window, rows->pane, batch->summary && batch->summary->restored);
    if (batch->summary && !take_summary(window, pane, batch->summary))
        return false;
    for (struct row_run part = *rows; part.first < rows->end; part.first = part.end) {
        uint32_t room = STRETCH - pane->added % STRETCH;
        part.end = rows->end - part.first < room ? rows->end : part.first + room;
        add_stretch(window, pane, part);
        if (pane->added % STRETCH == 0 && !end_stretch(window, pane))
            return false;
    }
    return true;
}

/* Sums up what keeps the window from being exact, and lets go of the loads once nothing needs them.
 */
static void take_stock(struct window *window, const struct slide_clock *slides)
{
    struct pane_span panes = window_panes(window);
    unsigned level = SAMPLE_ALL;
    bool has_heavy = false;
    window->imported = false;
    window->omitted = (struct omission){};
    ARRAY_EACH (pane, &panes) {
        level = pane->level > level ? pane->level : level;
        has_heavy |= pane->heavy > 0;
        window->imported |= pane->imported;
        omission_add(&window->omitted, pane->omitted);
    }
    window->was_read &= level == window->level;
    window->level = level;
    window->is_inexact = level || window->omitted.servers;
    if (!has_heavy || slides->forgetful)
        client_load_free(&window->context.load);
    if (slides->closed.time < window->next_fade)
        return;
    window->next_fade = slides->closed.time + slides->pacing.window / 2;
    client_load_fade(&window->context.load);
}

/* Says so when it starts, and again if it has grown much worse or at the end. */
static void name_left_out(struct window *window, bool at_end)
{
    if (window->left_out <= window->left_out_named ||
        (!at_end && window->left_out / 16 < window->left_out_named))
        return;
    window->left_out_named = window->left_out;
    program_warn("left out %" PRIu64 " request%s so far, of the quietest servers, because a window "
                 "had more servers than --max-servers allows",
                 window->left_out, window->left_out == 1 ? "" : "s");
}

/* A pane that is read once and for all need not be as small as it can be. */
static bool is_worth_combining(struct pane *pane, const struct slide_clock *slides)
{
    constexpr size_t MANY_COUNTS = 1 << 18;
    return slides->forgetful || !pacing_is_one_window(&slides->pacing) ||
           pane->held.count < MANY_COUNTS || !hold_has_few_repeats(pane);
}

bool window_close(struct window *window, struct slide_clock *slides)
{
    constexpr size_t SPARE_NAMES = 256;
    expire(window, slides->closed.time - slides->pacing.window);
    if (!keep_within_limits(window, 0))
        return false;
    if (window->servers.count > 2 * window->present + SPARE_NAMES)
        forget_absent_servers(window);
    struct pane_span recent = window_recent_panes(window);
    ARRAY_EACH (pane, &recent) {
        pane->is_last = slides->closed.place == SLIDE_FINAL && window->is_only_published;
        window->held -= pane->is_open && is_worth_combining(pane, slides) ? pane_combine(pane) : 0;
    }
    if (window->open_panes && window->held > window->settings.hold)
        review_hold(window, true);
    ARRAY_EACH (pane, &recent)
        if (pane->is_open)
            pane_seal(pane, &window->context);
    if (window->is_inexact)
        take_stock(window, slides);
    window->forgets = slides->forgetful;
    name_left_out(window, slides->closed.place == SLIDE_FINAL);
    slides->closed.left_out = window->left_out;
    return true;
}

void window_move_on(struct window *window, bool was_read)
{
    struct pane_span recent = window_recent_panes(window);
    ARRAY_EACH (pane, &recent)
        pane->is_open = false;
    if (window->forgets)
        expire(window, NEVER);
    forget_leaving(window);
    window->open_panes = 0;
    window->was_read = was_read;
    window->servers_named = was_read ? window->servers.count : 0;
}

void window_free(struct window *window)
{
    struct pane_span panes = window_panes(window);
    ARRAY_EACH (pane, &panes)
        pane_free(pane);
    forget_leaving(window);
    array_free(&window->panes);
    array_free(&window->leaving);
    array_free(&window->totals);
    array_free(&window->numbers);
    client_load_free(&window->context.load);
    names_free(&window->servers);
}
