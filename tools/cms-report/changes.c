#include "changes.h"
#include "base/io/output.h"
#include "base/io/replace.h"
#include "base/program.h"
#include "wire/prose.h"
#include "wire/results.h"
#include <unistd.h>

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

enum kinship { UNRELATED, RELATED, SAME };

static enum kinship compare(const struct remembered_groups *memory, const struct group *group)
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
        enum kinship likeness = compare(earlier, &findings->groups[i]);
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

/* Several readers may share one sketcher, so the name has a hash of the threshold. Results that
 * come from a file are a replay, which must neither heed nor change what was announced. */
void changes_recall(struct change_tracker *tracker, const struct results_reader *results)
{
    const struct lines_origin *origin = &results->lines.origin;
    if (!origin->state || results->lines.input.is_file)
        return;
    prose_threshold(&tracker->path, &results->query);
    unsigned hash = (unsigned)hash_bytes(buffer_slice(&tracker->path), 0);
    tracker->path.size = 0;
    buffer_printf(&tracker->path, "%s.groups-%08x", origin->state, hash);
    if (!origin->is_restored)
        unlink(tracker->path.data);
    if (access(tracker->path.data, F_OK) != 0)
        return;
    struct results_reader kept;
    struct slide_line line;
    struct slice fields;
    if (results_open(&kept, tracker->path.data) &&
        lines_next(&kept.lines, &line, &fields) == LINE_SLIDE &&
        results_parse(&kept, fields, nullptr))
        remember(&tracker->last, &kept.findings);
    else
        program_warn("%s; groups will be announced again", error_message());
    results_close(&kept);
}

void changes_keep(struct change_tracker *tracker, const struct report *report)
{
    static struct buffer text;
    if (!tracker->path.size)
        return;
    output_flush();
    text.size = 0;
    results_write_header(&text, &(struct results_writer){.query.tau = PAIRS_NO_TAU},
                         report->pacing);
    lines_begin_slide(&text, &(struct slide_line){});
    results_add_lists(&text, report->findings);
    buffer_add_byte(&text, '\n');
    program_check(replace_with(tracker->path.data, buffer_slice(&text), false));
}
