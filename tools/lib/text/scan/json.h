/* Values out of one line of JSON. This is the C face of simdjson. */
#pragma once

#include "text/scan/json_plan.h"

#ifdef __cplusplus
extern "C" {
#endif

struct json;

/* Gets each string, number or boolean found at path number `path`. The text lasts until the next
 * call on the same json, and 32 bytes on either side of it may be loaded. */
typedef void json_visitor(void *context, unsigned path, const char *text, size_t size);

/* Null if memory has run out. */
struct json *json_create(void);
void json_destroy(struct json *json);

/* Finds the plan's paths. The line needs 64 readable bytes after it. Returns null, or what is wrong
 * with the line. */
const char *json_find(struct json *json, const char *line, size_t size,
                      const struct json_plan *plan, json_visitor *visit, void *context);

/* The same for one path that leads to objects, which are given as they stand. */
const char *json_each(struct json *json, const char *line, size_t size,
                      const struct json_plan *plan, json_visitor *visit, void *context);

constexpr int JSON_MOST_PATHS_AT_ONCE = 9;

/* The values of one line, by path; null where there is none. */
struct json_values {
    const char *texts[JSON_MOST_PATHS_AT_ONCE];
    uint32_t sizes[JSON_MOST_PATHS_AT_ONCE];
    bool usual; /* if not, the line is for json_find to deal with */
};

constexpr int JSON_MOST_BYTES_AT_ONCE = 1 << 20;

/* Finds a plan of few paths, with no [], in `count` lines at once, which is twice as quick. Line i
 * runs from ends[i - 1] + 1 to ends[i]. */
void json_find_in_lines(struct json *json, const char *text, const uint32_t *ends, size_t count,
                        const struct json_plan *plan, struct json_values *values);

/* Gets the path of each string, number and boolean outside arrays, for choosing among them. */
const char *json_list_paths(struct json *json, const char *line, size_t size, json_visitor *visit,
                            void *context);

bool utf8_is_valid(const char *text, size_t size);

#ifdef __cplusplus
}
#endif
