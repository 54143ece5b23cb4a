/* Every server's requests over the sliding window. Servers come and go with their requests. */
#pragma once

#include "sketch/window/heavy.h"

struct window;

/* With no shape the counts are exact, and memory follows the rows in the window. */
struct window *window_create(const struct shape *shape, uint32_t heavy_slots,
                             uint64_t most_servers);
void window_destroy(struct window *window);

/* The tracker that must observe every row that is added. */
struct heavy *window_heavy(struct window *window);

/* The number of the server with this name, which holds until the next window_expire. A right
 * `guess` spares a search. */
uint32_t window_server(struct window *window, struct slice name, uint32_t guess);

/* Asks for what adding to a server will need to be brought into the cache. It may be a guess. */
void window_prefetch(const struct window *window, uint32_t server);

/* Adds requests to a pane. Fails past the limit on servers, or on one server's requests. */
bool window_add(struct window *window, uint32_t server, int64_t pane, const uint64_t *keys,
                uint32_t count);

/* The same for `count` requests that are known only by the hashed rows of their sketch. */
bool window_add_cells(struct window *window, uint32_t server, int64_t pane, const uint32_t *cells,
                      uint32_t count);

/* Announces a window_expire, so that window_add can do it for a server whose cells are at hand. */
void window_will_expire(struct window *window, int64_t pane);

/* Takes out the panes up to and including `pane`. */
void window_expire(struct window *window, int64_t pane);

uint64_t window_rows(const struct window *window);

/* Lets the heavy clients change, if that is due or `now`.  */
void window_review(struct window *window, bool now);

/* Differs whenever the snapshot would. */
uint64_t window_version(const struct window *window);

/* Valid until the window changes. */
const struct snapshot *window_snapshot(struct window *window);
