/* A reader's copy of the counts that a window holds, by client, kept up to date from snapshots.
 *
 * Most clients are at one server. Such a one lives in its slot of the table, and costs one look-up.
 * That and the removal of clients are why this is not a key_map: it is the pair counter's hot loop.
 */
#pragma once

#include "base/rows/label_list.h"
#include "sketch/countmin/snapshot.h"
#include "sketch/held/visits.h"

/* In place of a slot's server: its requests are then 1 + the client's number among the shared. */
constexpr uint32_t HELD_SHARED = UINT32_C(1) << 30;

/* Sums over one server's held counts. */
struct held_totals {
    uint64_t squares;         /* of each client's requests */
    uint64_t certain_squares; /* the same, of only those held for certain */
    double variance;          /* the squares of each client's part in the difference of those two */
    uint32_t requests, clients;
    uint32_t chance_clients; /* those with nothing held for certain */
};

/* A zeroed struct is empty. */
struct held_counts {
    struct count *slots; /* with no requests if free */
    size_t slot_count, client_count;
    bool is_frugal; /* a fuller table is a fifth slower, which a live run can afford */
    /* No snapshot follows the first, and no client will be asked for. Most of those that have only
     * one count are then left out of the table, and are only in the totals. */
    bool is_final;
    size_t lone_count;
    ARRAY(struct visits) shared;
    ARRAY(uint32_t) unused_shared;
    ARRAY(struct held_totals) servers;
    bool wants_labels, keeps_all_labels;
    struct label_index labels; /* if wanted: of shared clients, or of all */

    /* If not null, each change at server x adds to row x what it does to x's products. */
    uint64_t *matrix;
    bool wants_overlaps;
    uint32_t *overlaps; /* if so, the same for their clients in common */
    size_t stride;
    size_t matrix_cost; /* of that, or what it would have been, since this was last cleared */
};

/* Its servers are numbered under `server_count`. False if it takes away what is not there. */
[[nodiscard]] bool held_counts_apply(struct held_counts *held, const struct snapshot *snapshot,
                                     const struct shape *shape, size_t server_count);

struct visit held_counts_get(const struct held_counts *held, uint64_t key, uint32_t server);

/* Fills `counts` with one for each client and server, in order of server. */
void held_counts_list(const struct held_counts *held, count_list *counts);

void held_counts_free(struct held_counts *held);
