#include "heat_map.h"

#include "base/io/escape.h"
#include "wire/prose.h"

#include <math.h>

constexpr uint32_t MOST_NAMED = 32;
constexpr uint32_t MOST_CELLS = 120; /* on a side */
constexpr int SHADES = 8;
constexpr int LONGEST_LABEL = 20; /* in characters */

struct map {
    struct results_reader *pairs;
    const struct findings *groups;
    struct names servers;
    uint32_t shown, per_cell, side; /* servers; servers to a cell; cells */
    uint64_t *cells;                /* the strongest of the pairs in each */
    uint64_t weakest, strongest;
};

static void fill_cells(struct map *map, uint32_t shown)
{
    map->shown = shown;
    map->per_cell = (shown + MOST_CELLS - 1) / MOST_CELLS;
    map->side = (shown + map->per_cell - 1) / map->per_cell;
    memory_free(map->cells);
    map->cells = memory_zeroed((size_t)map->side * map->side, sizeof *map->cells);
    RESULTS_EACH_PAIR (pair, map->pairs) {
        uint32_t a = names_find(&map->servers, pair->a);
        uint32_t b = names_find(&map->servers, pair->b);
        if (a >= shown || b >= shown)
            continue;
        uint64_t *cell = &map->cells[a / map->per_cell * map->side + b / map->per_cell];
        *cell = pair->similarity > *cell ? pair->similarity : *cell;
        map->cells[b / map->per_cell * map->side + a / map->per_cell] = *cell;
    }
}

/* From 1, on a logarithmic scale. */
static int shade_of(const struct map *map, uint64_t similarity)
{
    double range = log((double)map->strongest / (double)map->weakest);
    return range > 0 ? 1 + (int)lround(log((double)similarity / (double)map->weakest) / range *
                                       (SHADES - 1))
                     : SHADES;
}

static double opacity_of(int shade)
{
    return 0.08 + 0.92 * pow((double)shade / SHADES, 1.8);
}

static void add_name(struct buffer *out, struct slice name, int most_characters)
{
    struct buffer shown = {};
    escape_shown(&shown, name);
    size_t size = 0;
    for (int characters = 0; size < shown.size; size++)
        if ((shown.data[size] & 0xC0) != 0x80 && ++characters > most_characters)
            break;
    escape_markup(out, (struct slice){shown.data, size});
    buffer_add_string(out, size < shown.size ? "&hellip;" : "");
    buffer_free(&shown);
}

static void write_named_cells(struct buffer *out, const struct map *map)
{
    for (uint32_t i = 0; i < map->side * map->side; i++) {
        if (!map->cells[i])
            continue;
        buffer_printf(out, "<rect class=data x=%u y=%u width=.94 height=.94 opacity=%.2f><title>",
                      i % map->side, i / map->side, opacity_of(shade_of(map, map->cells[i])));
        add_name(out, names_get(&map->servers, i / map->side), 3 * LONGEST_LABEL);
        buffer_add_string(out, " ~ ");
        add_name(out, names_get(&map->servers, i % map->side), 3 * LONGEST_LABEL);
        buffer_add_string(out, ": ");
        prose_count(out, map->cells[i]);
        buffer_add_string(out, "</title></rect>");
    }
}

static void write_small_cells(struct buffer *out, const struct map *map)
{
    for (int shade = 1; shade <= SHADES; shade++) {
        buffer_printf(out, "<path class=data shape-rendering=crispEdges opacity=%.2f d=\"",
                      opacity_of(shade));
        for (uint32_t i = 0; i < map->side * map->side; i++)
            if (map->cells[i] && shade_of(map, map->cells[i]) == shade)
                buffer_printf(out, "M%u %uh1v1h-1z", i % map->side, i / map->side);
        buffer_add_string(out, "\"/>");
    }
}

static void write_grid(struct buffer *out, const struct map *map, int margin, double cell)
{
    buffer_printf(
        out, "<g transform=\"translate(%d %d) scale(%.4f)\"><rect class=well width=%u height=%u />",
        margin, margin, cell, map->side, map->side);
    (margin ? write_named_cells : write_small_cells)(out, map);
    for (uint32_t i = 0, first = 0; i < map->groups->group_count && first < map->shown; i++) {
        uint32_t size = map->groups->groups[i].size;
        double start = (double)first / map->per_cell;
        double length = fmin(size, map->shown - first) / map->per_cell;
        if (length >= 1)
            buffer_printf(out, "<rect class=group x=%.2f y=%.2f width=%.2f height=%.2f />", start,
                          start, length, length);
        first += size;
    }
    buffer_add_string(out, "</g></svg>\n");
}

static void write_named_map(struct buffer *out, struct map *map)
{
    fill_cells(map, map->servers.count < MOST_NAMED ? map->servers.count : MOST_NAMED);
    size_t longest = 0;
    for (uint32_t i = 0; i < map->side; i++)
        longest =
            names_get(&map->servers, i).size > longest ? names_get(&map->servers, i).size : longest;
    int margin = 12 + 8 * (longest > LONGEST_LABEL ? LONGEST_LABEL + 1 : (int)longest);
    int cell = map->side <= 6 ? 40 : map->side <= 16 ? 24 : 15;
    int size = margin + cell * (int)map->side;
    buffer_printf(out,
                  "<svg class=map role=img aria-label=\"heat map\" style=\"max-width:%dpx\" "
                  "viewBox=\"0 0 %d %d\">",
                  size + size / 8, size, size);
    for (uint32_t i = 0; i < 2 * map->side; i++) {
        int middle = margin + cell * (int)(i / 2) + cell / 2 + 4;
        if (i % 2)
            buffer_printf(out, "<text transform=\"translate(%d %d) rotate(-90)\">", middle,
                          margin - 6);
        else
            buffer_printf(out, "<text x=%d y=%d text-anchor=end>", margin - 6, middle);
        add_name(out, names_get(&map->servers, i / 2), LONGEST_LABEL);
        buffer_add_string(out, "</text>");
    }
    write_grid(out, map, margin, cell);
}

static void write_key(struct buffer *out, const struct map *map)
{
    buffer_add_string(out, "<p>Similarity from ");
    prose_count(out, map->weakest);
    buffer_printf(out, " <svg style=\"display:inline;margin:0\" width=%d height=12>", 14 * SHADES);
    for (int shade = 1; shade <= SHADES; shade++)
        buffer_printf(out, "<rect class=data x=%d width=13 height=12 opacity=%.2f />",
                      14 * (shade - 1), opacity_of(shade));
    buffer_add_string(out, "</svg> to ");
    prose_count(out, map->strongest);
    buffer_add_string(out, ", on a logarithmic scale. Groups are outlined.</p>\n");
}

void heat_map_write(struct buffer *out, struct results_reader *pairs, const struct findings *groups)
{
    struct map map = {pairs, groups, .weakest = UINT64_MAX};
    for (size_t i = 0; i < groups->group_count; i++)
        for (uint32_t j = 0; j < groups->groups[i].size; j++)
            names_add(&map.servers, groups->groups[i].servers[j]);
    RESULTS_EACH_PAIR (pair, pairs) {
        names_add(&map.servers, pair->a);
        names_add(&map.servers, pair->b);
        map.strongest = pair->similarity > map.strongest ? pair->similarity : map.strongest;
        map.weakest =
            pair->similarity && pair->similarity < map.weakest ? pair->similarity : map.weakest;
    }
    if (map.weakest > map.strongest / 10) /* or small differences would look large */
        map.weakest = map.strongest / 10 + (map.strongest < 10);
    if (map.strongest) {
        write_key(out, &map);
        write_named_map(out, &map);
    }
    if (map.strongest && map.servers.count > MOST_NAMED) {
        fill_cells(&map, map.servers.count);
        buffer_printf(out,
                      "<p>Those are the first %u. Here are all %u that are in a listed pair or a "
                      "group, %u to a cell.</p>\n"
                      "<svg class=map role=img aria-label=\"heat map of all\" "
                      "style=\"max-width:32rem\" viewBox=\"0 0 %u %u\">",
                      MOST_NAMED, map.servers.count, map.per_cell, map.side, map.side);
        write_grid(out, &map, 0, 1);
    }
    memory_free(map.cells);
    names_free(&map.servers);
}
