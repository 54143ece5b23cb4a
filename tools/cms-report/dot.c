/* The graph of listed pairs for Graphviz, with a box around each group. Nodes are numbered, so that
 * names appear only as labels. */
#include "base/clock.h"
#include "base/containers/names.h"
#include "quoted.h"
#include "wire/prose.h"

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

void dot_write(struct buffer *out, const struct report *report)
{
    const struct findings *findings = report->findings;
    struct names nodes = {};
    buffer_printf(out, "graph pairs {\n  label=\"at %.10g s\";\n",
                  time_in_seconds(report->elapsed));
    buffer_add_string(out, "  node [shape=box, style=rounded];\n  edge [color=steelblue];\n");
    for (size_t i = 0; i < findings->group_count; i++)
        write_group(out, &nodes, &findings->groups[i], i);
    for (size_t i = 0; i < findings->listed_count; i++) {
        const struct listed_pair *pair = &findings->listed[i];
        uint32_t a = node_for(out, &nodes, pair->a);
        uint32_t b = node_for(out, &nodes, pair->b);
        double strength = (double)pair->similarity / ((double)findings->listed[0].similarity + 1);
        buffer_printf(out, "  n%u -- n%u [penwidth=%.2f, ", a, b, 0.5 + 2.5 * strength);
        lines_add_count(out, "label=", pair->similarity);
        buffer_add_string(out, "];\n");
    }
    buffer_add_string(out, "}\n");
    names_free(&nodes);
}
