#include "sketch/pairs/sparse_pairs.h"

#include "sketch/pairs/dense_pairs.h"

static struct sighting_bits *sighting_at(const struct sparse_pairs *search, uint32_t hash)
{
    return &search->sightings[(uint64_t)hash * search->sighting_count >> 32];
}

static uint32_t sighting_bit(uint32_t hash)
{
    return UINT32_C(1) << (hash & 31);
}

/* Most clients are at one server only, and this spares nearly all of those a place in the index.
 * Each entry's mark is first its hash, and in the end 0 if its client was seen only once. */
static void note_sightings(struct sparse_pairs *search, const struct roster *roster)
{
    constexpr int AHEAD = 32;
    size_t entries = 0;
    for (uint32_t server = roster->dense_count; server < roster->count; server++) {
        const struct server_sketch *list = roster->members[server].sketch;
        MEMORY_RESERVE(search->marks, search->mark_capacity, entries + list->listed + AHEAD);
        for (size_t i = 0; i < list->listed; i++)
            search->marks[entries + i] = (uint32_t)(hash_quickly(list->keys[i]) >> 32);
        entries += list->listed;
    }
    uint32_t *restrict marks = search->marks;
    memset(marks + entries, 0, AHEAD * sizeof *marks);
    search->sighting_count = entries / 4 + 1;
    MEMORY_RESERVE(search->sightings, search->sighting_capacity, search->sighting_count);
    memset(search->sightings, 0, search->sighting_count * sizeof *search->sightings);
    for (size_t i = 0; i < entries; i++) {
        __builtin_prefetch(sighting_at(search, marks[i + AHEAD]));
        struct sighting_bits *sighting = sighting_at(search, marks[i]);
        sighting->twice |= sighting->once & sighting_bit(marks[i]);
        sighting->once |= sighting_bit(marks[i]);
    }
    for (size_t i = 0; i < entries; i++) {
        __builtin_prefetch(sighting_at(search, marks[i + AHEAD]));
        marks[i] = sighting_at(search, marks[i])->twice & sighting_bit(marks[i]);
    }
}

static void index_lists(struct sparse_pairs *search, const struct roster *roster)
{
    const struct shape *shape = roster->snapshot->shape;
    crowd_load(&search->crowd, roster);
    bool by_column = shape && search->crowd.first > 0;
    note_sightings(search, roster);
    const uint32_t *seen_twice = search->marks;
    postings_start(&search->by_client, roster->count);
    postings_start(&search->by_column, roster->count);
    for (uint32_t server = roster->dense_count; server < roster->count; server++) {
        const struct server_sketch *list = roster->members[server].sketch;
        for (uint32_t i = 0; i < list->listed; i++)
            if (*seen_twice++)
                postings_add(&search->by_client, list->keys[i], server, list->counts[i]);
        for (uint32_t i = 0; by_column && i < list->listed; i++)
            postings_add(&search->by_column, shape_column(shape, 0, list->hashes[i]), server,
                         list->counts[i]);
    }
    postings_build(&search->by_client);
    postings_build(&search->by_column);
}

/* One side of a product, laid out as cells. */
struct laid_out {
    const void *cells;
    unsigned cell_size;
};

static uint64_t row_product(const struct shape *shape, struct laid_out x, unsigned x_row,
                            const struct server_sketch *y, unsigned y_row)
{
    const void *row = cells_from(x.cells, x.cell_size, shape_row_start(shape, x_row));
    return list_product(shape, y, y_row, row, x.cell_size);
}

/* Lowers row 0's product `bound` to the textbook estimate, which is not under `least`. Stops early
 * if `pair` is given and can no longer matter. */
static uint64_t textbook(struct threshold *judge, struct laid_out x, const struct member *y,
                         uint64_t bound, uint64_t least, struct member *const *pair)
{
    const struct shape *shape = judge->roster->snapshot->shape;
    for (unsigned row = 1; row < shape->depth && bound > least; row++) {
        if (pair && !threshold_could_matter(judge, pair[0], pair[1], bound))
            break;
        uint64_t product = row_product(shape, x, row, y->sketch, row);
        bound = product < bound ? product : bound;
    }
    return bound;
}

static struct measured_pair measure_mixed(struct threshold *judge, struct member *x,
                                          struct member *y, uint64_t at_most)
{
    const struct shape *shape = judge->roster->snapshot->shape;
    member_study(x, judge->roster);
    member_study(y, judge->roster);
    uint64_t known = 0;
    for (uint32_t i = 0; i < y->heavy_listed; i++)
        known += (uint64_t)y->in_slots[i] * cells_get(x->sketch->cells, x->sketch->cell_size,
                                                      shape_heavy_start(shape) + y->slots[i]);

    struct laid_out rest = {x->rest.cells, x->rest.cell_size};
    uint64_t products[SHAPE_MOST_DEPTH];
    uint64_t nulls[SHAPE_MOST_DEPTH];
    bool smooth = estimate_noise_is_smooth(shape, moments_of_rest(x), moments_of_rest(y));
    for (unsigned row = 0; row < shape->depth; row++) {
        products[row] = row_product(shape, rest, row, &y->rest, row);
        if (!smooth)
            nulls[row] = row_product(shape, rest, row, &y->rest, (row + 1) % shape->depth);
    }
    return threshold_measure(
        judge, x, y, at_most, known,
        smooth ? estimate_by_mean(shape, products, moments_of_rest(x), moments_of_rest(y))
               : estimate_by_null(shape, products, nulls));
}

static void search_mixed(struct postings *columns, struct threshold *judge)
{
    struct roster *roster = judge->roster;
    struct member *members = roster->members;
    uint64_t stride =
        survey_stride((uint64_t)roster->dense_count * (roster->count - roster->dense_count));
    uint64_t visited = stride / 2;
    for (struct member *x = members; x < members + roster->dense_count; x++) {
        if (!judge->quantiles && x->reach * members[roster->dense_count].reach < judge->floor)
            break;
        struct laid_out cells = {x->sketch->cells, x->sketch->cell_size};
        postings_query_row(columns, cells.cells, cells.cell_size);
        for (size_t i = 0; i < columns->touched_count; i++) {
            struct member *y = &members[columns->touched[i]];
            bool sampled = judge->quantiles && visited++ % stride == 0;
            uint64_t bound = textbook(judge, cells, y, columns->products[columns->touched[i]], 0,
                                      sampled ? nullptr : (struct member *[]){x, y});
            bool alive = threshold_could_matter(judge, x, y, bound);
            if (!alive && !sampled)
                continue;
            struct measured_pair measured = measure_mixed(judge, x, y, bound);
            threshold_survey(judge, &measured, alive ? 1 : stride);
            if (alive)
                threshold_pair(judge, &measured);
        }
    }
}

static bool surveys_textbook(const struct threshold *judge)
{
    return judge->quantiles && judge->query.textbook;
}

static uint64_t least_for(struct threshold *judge, uint32_t server)
{
    return surveys_textbook(judge) ? 1
                                   : threshold_least_for(judge, &judge->roster->members[server]);
}

/* `bound` is the product in row 0. Lays x out in `cells` if that is needed and not yet done. */
static void threshold_lists(struct threshold *judge, struct member *x, struct member *y,
                            uint64_t exact, uint64_t bound, struct laid_out *cells)
{
    bool survey = surveys_textbook(judge);
    bool alive = threshold_could_matter(judge, x, y, bound);
    if (bound > exact && (survey || (alive && threshold_needs_textbook(judge, x, y, exact)))) {
        cells->cells = cells->cells ? cells->cells : roster_spread(judge->roster, x->sketch, 1);
        bound =
            textbook(judge, *cells, y, bound, exact, survey ? nullptr : (struct member *[]){x, y});
    }
    uint64_t similarity = judge->query.textbook ? bound : exact;
    struct measured_pair measured = {x, y, similarity, bound, 0, (double)(similarity - exact)};
    if (survey && similarity)
        quantiles_add(judge->quantiles, similarity, 1);
    if (alive)
        threshold_pair(judge, &measured);
}

static void multiply_block(struct crowd *crowd, struct threshold *judge, uint32_t block)
{
    uint64_t least = UINT64_MAX;
    for (uint32_t server = block; server < block + ACROSS && server < judge->roster->count;
         server++) {
        uint64_t own = least_for(judge, server);
        least = own < least ? own : least;
    }
    crowd_multiply(crowd, judge->roster, block, least);
}

/* Judges the pairs of one sparse server with the later ones. */
static void search_from(struct sparse_pairs *search, struct threshold *judge, uint32_t server)
{
    struct roster *roster = judge->roster;
    struct crowd *crowd = &search->crowd;
    const struct postings *shared = &search->by_client;
    const struct postings *bounds = roster->snapshot->shape ? &search->by_column : shared;
    bool crowded = server >= crowd->first;
    uint64_t least = least_for(judge, server);
    postings_query_later(&search->by_client, server, 1);
    if (!crowded)
        postings_query_later(&search->by_column, server, least);
    else if ((server - crowd->first) % ACROSS == 0)
        multiply_block(crowd, judge, server);
    for (size_t i = 0; judge->quantiles && !judge->query.textbook && i < shared->touched_count; i++)
        quantiles_add(judge->quantiles, shared->products[shared->touched[i]], 1);

    struct laid_out cells = {nullptr, sizeof(uint32_t)};
    for (size_t i = 0; i < (crowded ? crowd->found_count : bounds->touched_count); i++) {
        uint32_t other = crowded ? crowd->found[i].member : bounds->touched[i];
        uint64_t bound =
            crowded ? crowd->found[i].with[server - crowd->block] : bounds->products[other];
        if (other > server && bound >= least)
            threshold_lists(judge, &roster->members[server], &roster->members[other],
                            shared->products[other], bound, &cells);
    }
    if (cells.cells)
        roster_spread(roster, roster->members[server].sketch, STEP_DOWN);
}

void sparse_pairs_search(struct sparse_pairs *search, struct threshold *judge)
{
    const struct roster *roster = judge->roster;
    if (roster->count == roster->dense_count || roster->count < 2)
        return;
    index_lists(search, roster);
    search_mixed(&search->by_column, judge);
    for (uint32_t server = roster->dense_count; server + 1 < roster->count; server++) {
        const struct member *x = &roster->members[server];
        if (!judge->quantiles && x[0].reach * x[1].reach < judge->floor)
            break;
        search_from(search, judge, server);
    }
}

void sparse_pairs_free(struct sparse_pairs *search)
{
    memory_free(search->sightings);
    memory_free(search->marks);
    crowd_free(&search->crowd);
    postings_free(&search->by_client);
    postings_free(&search->by_column);
}
