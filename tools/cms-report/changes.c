#include "changes.h"

static void remember(struct remembered_groups *memory, const struct findings *findings)
{
    size_t servers = 0;
    for (size_t i = 0; i < findings->group_count; i++)
        servers += findings->groups[i].size;
    names_free(&memory->servers);
    array_resize(&memory->names, servers);
    array_resize(&memory->group_of, servers);
    array_resize(&memory->groups, findings->group_count);
    for (uint32_t i = 0; i < memory->groups.count; i++) {
        uint32_t first = memory->servers.count;
        for (uint32_t j = 0; j < findings->groups[i].size; j++)
            memory->group_of.items[names_add(&memory->servers, findings->groups[i].servers[j])] = i;
        memory->groups.items[i] =
            (struct group){memory->servers.count - first, memory->names.items + first};
    }
    for (uint32_t i = 0; i < memory->servers.count; i++)
        memory->names.items[i] = names_get(&memory->servers, i);
}

enum likeness { UNRELATED, RELATED, SAME };

static enum likeness compare(const struct remembered_groups *memory, const struct group *group)
{
    uint32_t match = NAMES_ABSENT;
    uint32_t in_match = 0;
    for (uint32_t i = 0; i < group->size; i++) {
        uint32_t server = names_find(&memory->servers, group->servers[i]);
        if (server == NAMES_ABSENT)
            continue;
        match = in_match ? match : memory->group_of.items[server];
        in_match += memory->group_of.items[server] == match;
    }
    if (!in_match)
        return UNRELATED;
    return in_match == group->size && in_match == memory->groups.items[match].size ? SAME : RELATED;
}

void changes_find(struct change_tracker *tracker, struct report *report)
{
    const struct findings *findings = report->findings;
    struct remembered_groups spare = tracker->before_last;
    struct remembered_groups *earlier = &tracker->before_last;
    *earlier = tracker->last;
    tracker->last = spare;
    remember(&tracker->last, findings);

    tracker->changes.count = 0;
    for (size_t i = 0; i < findings->group_count; i++) {
        enum likeness likeness = compare(earlier, &findings->groups[i]);
        if (likeness != SAME)
            array_add(&tracker->changes,
                      (struct change){likeness == RELATED ? GROUP_CHANGED : GROUP_FORMED,
                                      &findings->groups[i]});
    }
    for (size_t i = 0; i < earlier->groups.count; i++)
        if (compare(&tracker->last, &earlier->groups.items[i]) == UNRELATED)
            array_add(&tracker->changes, (struct change){GROUP_ENDED, &earlier->groups.items[i]});
    report->changes = tracker->changes.items;
    report->change_count = tracker->changes.count;
}
