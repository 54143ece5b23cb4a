#include "sketch/pairs/groups.h"

#include <stdlib.h>

/* A union-find forest. Only a root's size and sum mean anything. */
struct group_node {
    uint32_t parent, size, span;
    double unexplained;
};

static size_t digits_from(struct slice text, size_t at)
{
    size_t end = at;
    while (end < text.size && is_digit(text.data[end]))
        end++;
    return end - at;
}

int server_name_order(struct slice a, struct slice b)
{
    size_t at = 0;
    while (at < a.size && at < b.size && a.data[at] == b.data[at])
        at++;
    size_t a_digits = digits_from(a, at);
    size_t b_digits = digits_from(b, at);
    bool in_number = (at && is_digit(a.data[at - 1])) || (a_digits && b_digits);
    if (in_number && a_digits != b_digits)
        return a_digits < b_digits ? -1 : 1;
    return slice_compare(slice_after(a, at), slice_after(b, at));
}

void groups_start(struct groups *groups, struct roster *roster)
{
    groups->roster = roster;
    MEMORY_RESERVE(groups->nodes, groups->node_capacity, roster->count);
    for (uint32_t i = 0; i < roster->count; i++)
        groups->nodes[i] = (struct group_node){.parent = i, .size = 1};
}

static struct group_node *root_of(struct groups *groups, const struct member *member)
{
    struct group_node *nodes = groups->nodes;
    size_t at = (size_t)(member - groups->roster->members);
    while (nodes[at].parent != at)
        at = nodes[at].parent = nodes[nodes[at].parent].parent;
    return &nodes[at];
}

void groups_join(struct groups *groups, const struct member *x, const struct member *y,
                 double unexplained)
{
    struct group_node *kept = root_of(groups, x);
    struct group_node *joined = root_of(groups, y);
    kept->unexplained += unexplained;
    if (kept == joined)
        return;
    joined->parent = kept->parent;
    kept->size += joined->size;
    kept->unexplained += joined->unexplained;
}

static int by_name(const void *left, const void *right)
{
    return server_name_order((*(struct member *const *)left)->sketch->name,
                             (*(struct member *const *)right)->sketch->name);
}

static int largest_first(const void *left, const void *right)
{
    const struct group_span *a = left;
    const struct group_span *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return by_name(a->members, b->members);
}

size_t groups_collect(struct groups *groups)
{
    struct roster *roster = groups->roster;
    MEMORY_RESERVE(groups->ordered, groups->ordered_capacity, roster->count);
    MEMORY_RESERVE(groups->spans, groups->span_capacity, roster->count / 2);
    uint32_t count = 0;
    size_t placed = 0;
    for (uint32_t i = 0; i < roster->count; i++) {
        struct group_node *node = &groups->nodes[i];
        if (node->parent != i || node->size == 1)
            continue;
        node->span = count;
        groups->spans[count++] =
            (struct group_span){groups->ordered + placed, 0, node->unexplained};
        placed += node->size;
    }
    if (!count)
        return 0;
    for (uint32_t i = 0; i < roster->count; i++) {
        const struct group_node *root = root_of(groups, &roster->members[i]);
        struct group_span *span = &groups->spans[root->span];
        if (root->size > 1)
            span->members[span->size++] = &roster->members[i];
    }
    for (uint32_t i = 0; i < count; i++)
        qsort(groups->spans[i].members, groups->spans[i].size, sizeof(struct member *), by_name);
    qsort(groups->spans, count, sizeof *groups->spans, largest_first);
    return count;
}

void groups_free(struct groups *groups)
{
    memory_free(groups->nodes);
    memory_free(groups->ordered);
    memory_free(groups->spans);
}
