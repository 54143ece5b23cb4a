#include "dot.h"

#include "../quoted.h"
#include "base/clock.h"
#include "base/containers/names.h"
#include "wire/prose.h"

/* Nodes are numbered, so that names appear only as labels. */
static uint32_t node_for(struct buffer *out, struct names *nodes, struct slice name)
{
    uint32_t known = nodes->count;
    uint32_t node = names_add(nodes, name);
    if (node == known) {
        buffer_printf(out, "  n%u [label=", node);
        quoted_add(out, name, true);
        buffer_add_string(out, "];\n");
    }
    return node;
}

static void write_group(struct buffer *out, struct names *nodes, const struct group *group,
                        size_t number)
{
    struct buffer label = {};
    buffer_printf(&label, "%u servers%s", group->size, group->top_clients.count ? ", by " : "");
    prose_top_clients(&label, &group->top_clients);
    buffer_printf(out, "  subgraph cluster_%zu {\n  color=gray; label=", number);
    quoted_add(out, buffer_slice(&label), true);
    buffer_add_string(out, ";\n");
    for (uint32_t i = 0; i < group->size; i++)
        node_for(out, nodes, group->servers[i]);
    buffer_add_string(out, "  }\n");
    buffer_free(&label);
}

void dot_write(struct buffer *out, struct digest *digest)
{
    const struct findings *findings = &digest->whole.findings;
    const struct series *series = &digest->series;
    struct names nodes = {};
    buffer_add_string(out, "graph pairs {\n  label=\"");
    buffer_add_string(out, series->start < series->end ? "each pair at its strongest, " : "at ");
    if (series->start < series->end)
        prose_period(out, series->start, series->end, report_has_dates(&digest->last));
    else
        prose_time(out, series->end, report_has_dates(&digest->last));
    buffer_add_string(out, "\";\n");
    buffer_add_string(out, "  node [shape=box, style=rounded];\n  edge [color=steelblue];\n");
    for (size_t i = 0; i < findings->group_count; i++)
        write_group(out, &nodes, &findings->groups[i], i);
    uint64_t strongest = 0;
    RESULTS_EACH_PAIR (pair, &digest->whole) {
        strongest = strongest ? strongest : pair->similarity;
        uint32_t a = node_for(out, &nodes, pair->a);
        uint32_t b = node_for(out, &nodes, pair->b);
        double strength = (double)pair->similarity / ((double)strongest + 1);
        buffer_printf(out, "  n%u -- n%u [penwidth=%.2f, ", a, b, 0.5 + 2.5 * strength);
        lines_add_count(out, "label=", pair->similarity);
        buffer_add_string(out, "];\n");
    }
    buffer_add_string(out, "}\n");
    names_free(&nodes);
}
