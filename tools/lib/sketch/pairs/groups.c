#include "sketch/pairs/groups.h"

/* A union-find forest. Only a root's size and sums mean anything. */
struct group_node {
    uint32_t parent; /* plus 1, or 0 for a root */
    uint32_t size;   /* 0 for a server that is in no pair */
    uint32_t span;   /* plus 1 */
    double similarity;
    uint64_t pairs;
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

static uint32_t root_of(struct groups *groups, uint32_t server)
{
    struct group_node *nodes = groups->nodes.items;
    while (nodes[server].parent) {
        uint32_t parent = nodes[server].parent - 1;
        if (nodes[parent].parent)
            nodes[server].parent = nodes[parent].parent;
        server = parent;
    }
    return server;
}

void groups_join(struct groups *groups, uint32_t x, uint32_t y, double similarity)
{
    array_extend(&groups->nodes, (size_t)(x > y ? x : y) + 1);
    struct group_node *nodes = groups->nodes.items;
    for (int side = 0; side < 2; side++) {
        uint32_t server = side ? y : x;
        if (!nodes[server].size) {
            nodes[server].size = 1;
            array_add(&groups->joined, server);
        }
    }
    uint32_t kept = root_of(groups, x);
    uint32_t joined = root_of(groups, y);
    nodes[kept].similarity += similarity;
    nodes[kept].pairs++;
    if (kept == joined)
        return;
    nodes[joined].parent = kept + 1;
    nodes[kept].size += nodes[joined].size;
    nodes[kept].similarity += nodes[joined].similarity;
    nodes[kept].pairs += nodes[joined].pairs;
}

static int by_name(const void *left, const void *right, void *names)
{
    return server_name_order(names_get(names, *(const uint32_t *)left),
                             names_get(names, *(const uint32_t *)right));
}

/* Spans lie among the members in the order of their first names. */
static int largest_first(const void *left, const void *right)
{
    const struct group_span *a = left;
    const struct group_span *b = right;
    return a->size != b->size ? (a->size > b->size ? -1 : 1) : a->servers < b->servers ? -1 : 1;
}

void groups_collect(struct groups *groups, const struct names *names)
{
    if (groups->joined.count)
        qsort_r(groups->joined.items, groups->joined.count, sizeof(uint32_t), by_name,
                (void *)names);
    array_reserve(&groups->members, groups->joined.count);
    groups->members.count = groups->spans.count = 0;
    ARRAY_EACH (server, &groups->joined) {
        struct group_node *root = &groups->nodes.items[root_of(groups, *server)];
        if (!root->span) {
            array_add(&groups->spans,
                      (struct group_span){groups->members.items + groups->members.count, 0,
                                          root->similarity, root->pairs});
            groups->members.count += root->size;
            root->span = (uint32_t)groups->spans.count;
        }
        struct group_span *span = &groups->spans.items[root->span - 1];
        span->servers[span->size++] = *server;
    }
    array_sort(&groups->spans, largest_first);
    ARRAY_EACH (server, &groups->joined)
        groups->nodes.items[*server] = (struct group_node){};
    groups->joined.count = 0;
}

void groups_free(struct groups *groups)
{
    array_free(&groups->nodes);
    array_free(&groups->joined);
    array_free(&groups->members);
    array_free(&groups->spans);
}
