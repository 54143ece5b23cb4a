#include "window.h"

static struct counts *counts_at(timeline *line, int64_t end)
{
    size_t at = line->count;
    while (at && line->items[at - 1].end > end)
        at--;
    if (!at || line->items[at - 1].end != end) {
        array_insert(line, at, (struct timed_counts){end});
        at++;
    }
    return &line->items[at - 1].counts;
}

static void drop_up_to(timeline *line, int64_t end)
{
    size_t gone = 0;
    while (gone < line->count && line->items[gone].end <= end)
        counts_free(&line->items[gone++].counts);
    array_drop_first(line, gone);
}

struct counts *count_window_pane(struct count_window *window, int64_t end)
{
    return counts_at(&window->fresh, end);
}

static int64_t block_of(const struct count_window *window, int64_t pane)
{
    return time_round_down(pane - 1, window->block_length) + window->block_length;
}

static void make_tails(struct count_window *window)
{
    size_t count = 0;
    while (count < window->panes.count && window->panes.items[count].end <= window->oldest_block)
        count++;
    drop_up_to(&window->tails, NEVER);
    array_extend(&window->tails, count);
    for (size_t i = count; i--;) {
        struct timed_counts *tail = &window->tails.items[i];
        tail->end = window->panes.items[i].end;
        if (i + 1 < count)
            counts_absorb(&tail->counts, window->rules, &tail[1].counts);
        counts_absorb(&tail->counts, window->rules, &window->panes.items[i].counts);
    }
}

static void move_to_block(struct count_window *window, int64_t block)
{
    size_t before = window->blocks.count;
    window->oldest_block = block;
    drop_up_to(&window->panes, block - window->block_length);
    drop_up_to(&window->blocks, block);
    if (window->blocks.count == before)
        return;
    counts_free(&window->rest);
    ARRAY_EACH (later, &window->blocks)
        counts_absorb(&window->rest, window->rules, &later->counts);
}

void count_window_close(struct count_window *window, int64_t gone, group_counts *list)
{
    bool tails_are_stale = block_of(window, gone + 1) != window->oldest_block;
    if (tails_are_stale)
        move_to_block(window, block_of(window, gone + 1));
    ARRAY_EACH (pane, &window->fresh) {
        counts_absorb(counts_at(&window->panes, pane->end), window->rules, &pane->counts);
        tails_are_stale |= pane->end <= window->oldest_block;
        if (pane->end <= window->oldest_block)
            continue;
        counts_absorb(counts_at(&window->blocks, block_of(window, pane->end)), window->rules,
                      &pane->counts);
        counts_absorb(&window->rest, window->rules, &pane->counts);
    }
    drop_up_to(&window->fresh, NEVER);
    if (tails_are_stale)
        make_tails(window);
    drop_up_to(&window->tails, gone);
    counts_list(window->tails.count ? &window->tails.items->counts : &(struct counts){},
                &window->rest, window->rules, list);
}
