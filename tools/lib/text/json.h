/* Values out of one line of JSON. This is the C face of simdjson. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { JSON_MOST_PATHS = 8 };

struct json;

/* Gets each string, number or boolean found at path number `path`. The text lasts until the next
 * call on the same json, and 32 bytes on either side of it may be loaded. */
typedef void json_visitor(void *context, unsigned path, const char *text, size_t size);

/* NULL if memory has run out. */
struct json *json_create(void);
void json_destroy(struct json *json);

/* Finds up to JSON_MOST_PATHS paths, of which any may be NULL. A path is keys joined by dots, and
 * keys may hold dots themselves; [] after a key takes every element and [N] one. The line needs 64
 * readable bytes after it. Returns NULL, or what is wrong with the line. */
const char *json_find(struct json *json, const char *line, size_t size, const char *const *paths,
                      unsigned path_count, json_visitor *visit, void *context);

/* The same for one path that leads to objects, which are given as they stand. */
const char *json_each(struct json *json, const char *line, size_t size, const char *path,
                      json_visitor *visit, void *context);

/* Gets the path of each string and number outside arrays, for choosing among them. */
const char *json_list_paths(struct json *json, const char *line, size_t size, json_visitor *visit,
                            void *context);

bool utf8_is_valid(const char *text, size_t size);

#ifdef __cplusplus
}
#endif
