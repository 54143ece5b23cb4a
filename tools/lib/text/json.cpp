#include "text/json.h"

#include <simdjson.h>

#include <cstdlib>
#include <cstring>
#include <new>
#include <string>

namespace od = simdjson::ondemand;
using simdjson::error_code;

struct json {
    od::parser parser;
    std::string unescaped; /* copies of escaped strings, with the margins that visitors may load */
};

namespace
{

constexpr size_t margin = 32;

/* What is left of each path at some depth; nullptr where the path does not lead this way. */
struct trail {
    const char *rest[JSON_MOST_PATHS];
};

struct search {
    struct json *json;
    unsigned path_count;
    unsigned unfinished; /* a bit for each path that may still have a value */
    unsigned repeating;  /* a bit for each path that has gone through [] */
    json_visitor *visit;
    void *context;
    bool has_escapes;
    bool wants_objects;
};

error_code follow_object(search &search, od::object object, const trail &here);
error_code follow_array(search &search, od::array array, const trail &here);

error_code scalar_text(search &search, od::value value, od::json_type type, std::string_view &text)
{
    text = value.raw_json_token();
    while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ')
        text.remove_suffix(1);
    if (type != od::json_type::string)
        return simdjson::SUCCESS;
    if (text.size() >= 2 && text.back() == '"' &&
        (!search.has_escapes || text.find('\\') == std::string_view::npos)) {
        text = text.substr(1, text.size() - 2);
        return simdjson::SUCCESS;
    }
    SIMDJSON_TRY(value.get_string().get(text));
    std::string &copies = search.json->unescaped;
    copies.append(text);
    text = std::string_view(copies).substr(copies.size() - text.size());
    return simdjson::SUCCESS;
}

error_code deliver(search &search, od::value value, od::json_type type, const trail &here)
{
    std::string_view text;
    SIMDJSON_TRY(scalar_text(search, value, type, text));
    for (unsigned path = 0; path < search.path_count; path++) {
        if (here.rest[path] && !*here.rest[path] && (search.unfinished >> path & 1)) {
            search.visit(search.context, path, text.data(), text.size());
            search.unfinished &= ~(1U << path) | search.repeating;
        }
    }
    return simdjson::SUCCESS;
}

/* Recursion is as deep as a path is long. */
inline __attribute__((always_inline)) error_code follow(search &search, od::value value,
                                                        const trail &here)
{
    bool goes_on = false;
    for (unsigned path = 0; path < search.path_count; path++)
        goes_on |= here.rest[path] && *here.rest[path];
    od::json_type type;
    SIMDJSON_TRY(value.type().get(type));
    if (type == od::json_type::object && !goes_on && search.wants_objects) {
        od::object object;
        std::string_view text;
        SIMDJSON_TRY(value.get_object().get(object));
        SIMDJSON_TRY(object.raw_json().get(text));
        search.visit(search.context, 0, text.data(), text.rfind('}') + 1);
        return simdjson::SUCCESS;
    }
    if (type == od::json_type::object && goes_on) {
        od::object object;
        SIMDJSON_TRY(value.get_object().get(object));
        return follow_object(search, object, here);
    }
    if (type == od::json_type::array && goes_on) {
        od::array array;
        SIMDJSON_TRY(value.get_array().get(array));
        return follow_array(search, array, here);
    }
    if (type == od::json_type::object || type == od::json_type::array ||
        type == od::json_type::null || search.wants_objects)
        return simdjson::SUCCESS;
    return deliver(search, value, type, here);
}

/* What follows `key` in the path, if the path goes through it. */
const char *past_key(const char *path, std::string_view key)
{
    size_t at = 0;
    while (at < key.size() && path[at] && path[at] == key[at])
        at++;
    if (at < key.size() || (path[at] && path[at] != '.' && path[at] != '['))
        return nullptr;
    return path + at + (path[at] == '.');
}

/* The key as it stands if it has no escapes, which spares nearly every key a copy. */
error_code key_of(simdjson::simdjson_result<od::field> &member, const char *raw,
                  std::string_view &key)
{
    size_t size = 0;
    while (raw[size] != '"' && raw[size] != '\\')
        size++;
    key = std::string_view(raw, size);
    return raw[size] == '"' ? simdjson::SUCCESS : member.unescaped_key().get(key);
}

bool could_match(const search &search, const trail &here, char first)
{
    bool could = first == '\\';
    for (unsigned path = 0; path < search.path_count; path++)
        could |= here.rest[path] && *here.rest[path] == first;
    return could;
}

error_code follow_object(search &search, od::object object, const trail &here)
{
    for (auto member : object) {
        od::raw_json_string raw;
        std::string_view key;
        SIMDJSON_TRY(member.key().get(raw));
        if (!could_match(search, here, *raw.raw()))
            continue;
        SIMDJSON_TRY(key_of(member, raw.raw(), key));
        trail next;
        bool wanted = false;
        for (unsigned path = 0; path < search.path_count; path++) {
            next.rest[path] = here.rest[path] ? past_key(here.rest[path], key) : nullptr;
            wanted |= next.rest[path] != nullptr;
        }
        if (wanted)
            SIMDJSON_TRY(follow(search, member.value().value_unsafe(), next));
        if (!search.unfinished)
            break;
    }
    return simdjson::SUCCESS;
}

const char *past_index(const char *path, size_t index)
{
    if (!path || *path != '[')
        return nullptr;
    char *end;
    bool every = path[1] == ']';
    if ((std::strtoull(path + 1, &end, 10) != index && !every) || *end != ']')
        return nullptr;
    return end + 1 + (end[1] == '.');
}

error_code follow_array(search &search, od::array array, const trail &here)
{
    size_t index = 0;
    for (auto element : array) {
        od::value value;
        SIMDJSON_TRY(element.get(value));
        trail next;
        for (unsigned path = 0; path < search.path_count; path++) {
            next.rest[path] = past_index(here.rest[path], index);
            search.repeating |= unsigned{next.rest[path] && here.rest[path][1] == ']'} << path;
        }
        index++;
        SIMDJSON_TRY(follow(search, value, next));
        if (!search.unfinished)
            break;
    }
    return simdjson::SUCCESS;
}

error_code list_paths(od::object object, const std::string &prefix, json_visitor *visit,
                      void *context)
{
    constexpr size_t longest_prefix = 64; /* also bounds the recursion */
    for (auto member : object) {
        std::string_view key;
        od::json_type type;
        od::object inner;
        SIMDJSON_TRY(member.unescaped_key().get(key));
        SIMDJSON_TRY(member.value().type().get(type));
        std::string path = prefix + std::string(key);
        if (type == od::json_type::string || type == od::json_type::number)
            visit(context, 0, path.data(), path.size());
        if (type == od::json_type::object && path.size() < longest_prefix) {
            SIMDJSON_TRY(member.value().get_object().get(inner));
            SIMDJSON_TRY(list_paths(inner, path + '.', visit, context));
        }
    }
    return simdjson::SUCCESS;
}

template <typename Work>
const char *with_object(struct json *json, const char *line, size_t size, Work work)
{
    od::document document;
    od::object object;
    error_code error =
        json->parser.iterate(line, size, size + simdjson::SIMDJSON_PADDING).get(document);
    if (!error)
        error = document.get_object().get(object);
    if (!error)
        error = work(object);
    /* Skips what is left of the object, to see that nothing follows it. */
    if (!error)
        error = object.raw_json().error();
    if (!error && !document.current_location().error())
        return "more follows the first object";
    return error ? simdjson::error_message(error) : nullptr;
}

} // namespace

struct json *json_create(void)
{
    return new (std::nothrow) json;
}

void json_destroy(struct json *json)
{
    delete json;
}

const char *json_find(struct json *json, const char *line, size_t size, const char *const *paths,
                      unsigned path_count, json_visitor *visit, void *context)
{
    search search = {
        json, path_count, 0, 0, visit, context, std::memchr(line, '\\', size) != nullptr};
    trail root;
    for (unsigned path = 0; path < path_count; path++) {
        root.rest[path] = paths[path];
        search.unfinished |= unsigned{paths[path] != nullptr} << path;
    }
    /* Reserved now, so that earlier copies never move. */
    if (search.has_escapes) {
        json->unescaped.reserve(size + 2 * margin);
        json->unescaped.resize(margin);
    }
    return with_object(json, line, size,
                       [&](od::object object) { return follow_object(search, object, root); });
}

const char *json_each(struct json *json, const char *line, size_t size, const char *path,
                      json_visitor *visit, void *context)
{
    search search = {json, 1, 1, 0, visit, context, false, true};
    return with_object(json, line, size, [&](od::object object) {
        return follow_object(search, object, trail{{path}});
    });
}

const char *json_list_paths(struct json *json, const char *line, size_t size, json_visitor *visit,
                            void *context)
{
    return with_object(json, line, size,
                       [&](od::object object) { return list_paths(object, "", visit, context); });
}

bool utf8_is_valid(const char *text, size_t size)
{
    return simdjson::validate_utf8(text, size);
}
