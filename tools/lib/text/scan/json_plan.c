#include "text/scan/json_plan.h"

#include "base/memory.h"
#include "base/slice.h"

#include <stdlib.h>

/* What follows the step in the path, if the path takes it. */
static const char *past_step(const char *path, const struct json_step *step)
{
    if (step->key) {
        if (strncmp(path, step->key, step->size) != 0 || !strchr(".[", path[step->size]))
            return nullptr;
        return path + step->size + (path[step->size] == '.');
    }
    char *end;
    if (*path != '[' || (strtoull(path + 1, &end, 10) != step->size && path[1] != ']') ||
        *end != ']')
        return nullptr;
    return end + 1 + (end[1] == '.');
}

static uint32_t place_for(struct json_plan *plan, struct json_place place)
{
    for (uint32_t i = 0; i < plan->places.count; i++)
        if (memcmp(plan->places.items[i].rest, place.rest, sizeof place.rest) == 0)
            return i;
    for (unsigned path = 0; path < JSON_MOST_PATHS; path++)
        place.ending |= (unsigned)(place.rest[path] && !*place.rest[path]) << path;
    array_add(&plan->places, place);
    return (uint32_t)plan->places.count - 1;
}

static void add_step(struct json_plan *plan, size_t from, struct json_step step)
{
    struct json_place next = {};
    for (unsigned path = 0; path < JSON_MOST_PATHS; path++)
        if (plan->places.items[from].rest[path])
            next.rest[path] = past_step(plan->places.items[from].rest[path], &step);
    step.to = place_for(plan, next);
    for (size_t i = plan->places.items[from].first_key; i < plan->steps.count; i++)
        if (step.key && plan->steps.items[i].to == step.to)
            return;
    array_add(&plan->steps, step);
}

static struct json_step step_by_key(const char *key, size_t size)
{
    struct json_step step = {key, size, .start = 1};
    if (strcspn(key, "\"\\") < size)
        return step; /* which nothing matches as it stands */
    char bytes[sizeof step.start + 1] = {};
    size_t shown = size < sizeof step.start ? size : sizeof step.start;
    *(char *)mempcpy(bytes, key, shown) = '"';
    memcpy(&step.start, bytes, sizeof step.start);
    step.mask =
        size < sizeof step.start ? UINT64_MAX >> 8 * (sizeof step.start - 1 - size) : UINT64_MAX;
    return step;
}

static void add_steps(struct json_plan *plan, size_t from)
{
    const struct json_place here = plan->places.items[from];
    plan->places.items[from].first_key = (uint32_t)plan->steps.count;
    for (unsigned path = 0; path < JSON_MOST_PATHS; path++) {
        const char *rest = here.rest[path];
        for (size_t size = 1; rest && rest[size - 1]; size++)
            if (strchr(".[", rest[size]))
                add_step(plan, from, step_by_key(rest, size));
    }
    plan->places.items[from].first_element = (uint32_t)plan->steps.count;
    bool any_index = false;
    for (unsigned path = 0; path < JSON_MOST_PATHS; path++) {
        const char *rest = here.rest[path];
        any_index |= rest && rest[0] == '[' && rest[1] == ']';
        if (rest && rest[0] == '[' && is_digit(rest[1]))
            add_step(plan, from, (struct json_step){.size = strtoull(rest + 1, nullptr, 10)});
    }
    if (any_index)
        add_step(plan, from, (struct json_step){.size = JSON_ANY_INDEX});
    plan->places.items[from].end = (uint32_t)plan->steps.count;
}

static bool has_paths(const struct json_plan *plan, const char *const *paths, unsigned count)
{
    for (unsigned path = 0; path < count; path++)
        if (paths[path] && plan->paths[path] ? strcmp(paths[path], plan->paths[path]) != 0
                                             : paths[path] != plan->paths[path])
            return false;
    return plan->places.count && !(plan->wanted >> count);
}

void json_plan_set(struct json_plan *plan, const char *const *paths, unsigned count)
{
    if (has_paths(plan, paths, count))
        return;
    json_plan_free(plan);
    struct json_place whole = {};
    for (unsigned path = 0; path < count; path++) {
        if (!paths[path])
            continue;
        whole.rest[path] = plan->paths[path] = memory_copy(paths[path], strlen(paths[path]) + 1);
        plan->wanted |= 1U << path;
        plan->repeating |= (unsigned)(strstr(paths[path], "[]") != nullptr) << path;
    }
    for (size_t place = place_for(plan, whole); place < plan->places.count; place++)
        add_steps(plan, place);
}

void json_plan_free(struct json_plan *plan)
{
    for (unsigned path = 0; path < JSON_MOST_PATHS; path++)
        memory_free(plan->paths[path]);
    array_free(&plan->places);
    array_free(&plan->steps);
    *plan = (struct json_plan){};
}
