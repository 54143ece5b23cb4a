#include "sketch/held/products.h"

constexpr size_t MOST_MATRIX_SERVERS = 1536;

/* Now and then the matrix is dropped, to see what rows cost by then. */
constexpr unsigned MATRIX_ROUNDS = 256;

/* By Cauchy-Schwarz, one server of any pair that reaches the floor is strong. */
static bool is_strong(const struct products *products, size_t server)
{
    return (double)products->held->servers.items[server].squares >= products->floor;
}

/* A counting sort of the shared clients' visits by server. */
static void index_visits(struct products *products)
{
    const struct held_counts *held = products->held;
    size_t server_count = held->servers.count;
    products->indexed = true;
    products->starts.count = 0;
    array_extend(&products->starts, server_count + 2);
    size_t *starts = products->starts.items;
    ARRAY_EACH (visits, &held->shared)
        for (uint32_t place = 0; visits->width > 1 && place < visits->length; place++)
            starts[visits_server(visits, place) + 2] += visits_has(visits, place);
    for (size_t i = 2; i < server_count + 2; i++)
        starts[i] += starts[i - 1];
    array_resize(&products->postings, starts[server_count + 1]);
    for (uint32_t client = 0; client < held->shared.count; client++) {
        const struct visits *visits = &held->shared.items[client];
        for (uint32_t place = 0; visits->width > 1 && place < visits->length; place++)
            if (visits_has(visits, place))
                products->postings.items[starts[visits_server(visits, place) + 1]++] =
                    (struct posting){client, visits_at(visits, place)};
    }
    if (!held->matrix)
        products->cost += 4 * products->postings.count;
}

struct posting_span products_postings(struct products *products, uint32_t server)
{
    if (!products->indexed)
        index_visits(products);
    const size_t *starts = products->starts.items;
    return (struct posting_span){products->postings.items + starts[server],
                                 starts[server + 1] - starts[server]};
}

ALWAYS_INLINE void add_term(struct chance_sums *sums, struct visit x, struct visit y)
{
    double term =
        (double)x.by_chance * ((double)y.certain + y.by_chance) + (double)x.certain * y.by_chance;
    sums->sum += term;
    sums->squares += term * term;
}

/* Adds the server's products to `certain`, and returns the cost. */
static size_t multiply(struct products *products, uint32_t server, uint64_t *certain)
{
    const struct cells_kernel *kernel = CPU_CHOOSE(cells_kernel);
    struct posting_span postings = products_postings(products, server);
    size_t cost = 0;
    ARRAY_EACH (posting, &postings) {
        const struct visits *visits = products_visits(products, postings, posting);
        struct visit own = posting->visit;
        cost += visits_cost(visits);
        if (own.certain)
            visits_add_scaled(visits, kernel, certain, own.certain, false);
        for (uint32_t place = 0; visits->by_chance_width && place < visits->length; place++)
            add_term(&products->by_chance.items[visits->servers[place]], own,
                     visits_at(visits, place));
    }
    return cost;
}

static void drop_matrix(struct products *products, struct held_counts *held)
{
    memory_free(held->matrix);
    memory_free(held->overlaps);
    held->overlaps = nullptr;
    held->matrix = nullptr;
    products->rounds = 0;
}

static void make_overlaps(struct products *products, struct held_counts *held)
{
    held->overlaps = memory_zeroed(held->stride * held->stride, sizeof *held->overlaps);
    for (uint32_t server = 0; server < held->servers.count; server++) {
        uint32_t *row = held->overlaps + server * held->stride;
        struct posting_span postings = products_postings(products, server);
        ARRAY_EACH (posting, &postings)
            visits_add_presence(&held->shared.items[posting->client], row, 1);
        memset(row, 0, server * sizeof *row);
    }
}

/* A pair's product is the sum of its two entries, so it starts in one. */
static void make_matrix(struct products *products, struct held_counts *held)
{
    size_t count = held->servers.count;
    held->stride = (count + count / 8 + 8) | 8;
    held->stride -= held->stride % 8;
    uint64_t *matrix = memory_zeroed(held->stride * held->stride, sizeof *matrix);
    held->matrix = matrix;
    for (uint32_t server = 0; server < count; server++) {
        multiply(products, server, matrix + server * held->stride);
        memset(matrix + server * held->stride, 0, server * sizeof *matrix);
    }
    if (held->wants_overlaps)
        make_overlaps(products, held);
    products->rounds = 0;
}

void products_expect(struct products *products, struct held_counts *held,
                     const struct snapshot *snapshot, size_t server_count)
{
    size_t changes = 0;
    ARRAY_EACH (span, &snapshot->counts)
        changes += span->count;
    if (snapshot->whole ||
        (held->matrix && (server_count > held->stride || changes > products->cost)))
        drop_matrix(products, held);
}

void products_start(struct products *products, struct held_counts *held, bool is_exact,
                    double floor, uint64_t least)
{
    size_t count = held->servers.count;
    products->held = held;
    products->floor = floor;
    products->least = least;
    products->next_server = 0;
    products->indexed = false;
    array_extend(&products->certain, count);
    array_extend(&products->by_chance, count);
    size_t matrix_cost = held->matrix_cost;
    for (size_t server = 0; count <= MOST_MATRIX_SERVERS && server < count; server++)
        matrix_cost += is_strong(products, server) ? count : 0;
    if (held->matrix && (matrix_cost > products->cost || products->rounds > MATRIX_ROUNDS))
        drop_matrix(products, held);
    else if (!held->matrix && is_exact && products->rounds > 1 && count <= MOST_MATRIX_SERVERS &&
             2 * matrix_cost + count * count / 8 < products->cost)
        make_matrix(products, held);
    held->matrix_cost = 0;
    products->rounds++;
    products->cost = held->matrix ? products->cost : 0;
}

/* A pair of strong servers is in the row of the first. */
ALWAYS_INLINE void offer(struct products *products, uint32_t server, struct held_product product)
{
    if (product.other > server || (product.other < server && !is_strong(products, product.other)))
        array_add(&products->row, product);
}

static void read_matrix(struct products *products, uint32_t server)
{
    const struct held_counts *held = products->held;
    const uint64_t *row = held->matrix + server * held->stride;
    const uint64_t *column = held->matrix + server;
    for (uint32_t other = 0; other < held->servers.count; other++) {
        if (other < server && is_strong(products, other))
            continue;
        uint64_t product = row[other] + column[other * held->stride];
        if (product >= products->least)
            offer(products, server, (struct held_product){other, product});
    }
}

ALWAYS_INLINE void collect(struct products *products, uint32_t server, uint32_t other)
{
    uint64_t *certain = &products->certain.items[other];
    struct chance_sums *sums = &products->by_chance.items[other];
    if (*certain >= products->least || sums->sum > 0)
        offer(products, server, (struct held_product){other, *certain, sums->sum, sums->squares});
    *certain = 0;
    *sums = (struct chance_sums){};
}

static void work_out_row(struct products *products, uint32_t server)
{
    const struct held_counts *held = products->held;
    size_t cost = multiply(products, server, products->certain.items);
    products->cost += cost;
    if (8 * cost > held->servers.count) {
        products->cost += held->servers.count;
        for (uint32_t other = 0; other < held->servers.count; other++)
            collect(products, server, other);
        return;
    }
    struct posting_span postings = products_postings(products, server);
    ARRAY_EACH (posting, &postings) {
        const struct visits *visits = &held->shared.items[posting->client];
        for (uint32_t place = 0; place < visits->length; place++)
            collect(products, server, visits->servers[place]);
    }
}

bool products_next_row(struct products *products, uint32_t *server)
{
    const struct held_counts *held = products->held;
    products->row.count = 0;
    while (!products->row.count && products->next_server < held->servers.count) {
        *server = products->next_server++;
        if (is_strong(products, *server))
            (held->matrix ? read_matrix : work_out_row)(products, *server);
    }
    return products->row.count;
}

struct held_product products_between(struct products *products, uint32_t x, uint32_t y)
{
    struct posting_span postings = products_postings(products, x);
    struct chance_sums sums = {};
    uint64_t certain = 0;
    ARRAY_EACH (posting, &postings) {
        const struct visits *visits = &products->held->shared.items[posting->client];
        struct visit own = posting->visit;
        struct visit other = visits_at(visits, visits_find(visits, y));
        certain += (uint64_t)own.certain * other.certain;
        add_term(&sums, own, other);
    }
    return (struct held_product){y, certain, sums.sum, sums.squares};
}

void products_free(struct products *products)
{
    array_free(&products->row);
    array_free(&products->starts);
    array_free(&products->postings);
    array_free(&products->certain);
    array_free(&products->by_chance);
}
