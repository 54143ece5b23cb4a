#include "text/scan/json.h"

#include <simdjson.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <string>

#define INLINED inline __attribute__((always_inline))

namespace od = simdjson::ondemand;
using simdjson::error_code;

struct json {
    od::parser parser;
    std::string unescaped; /* copies of escaped strings, with the margins that visitors may load */
    std::string masked;    /* a copy of a line that is not UTF-8 */
    const char *unmasked = nullptr; /* that line, while the copy is in use */
};

namespace
{

constexpr size_t margin = 32;
constexpr char mask = 0x7F;

enum class aim : uint8_t { values, values_as_they_stand, objects };

struct search {
    struct json *json;
    const json_plan &plan;
    unsigned unfinished; /* a bit for each path that may still have a value */
    bool has_escapes;
    json_visitor *visit;
    void *context;
};

constexpr error_code not_as_it_stands = simdjson::STRING_ERROR;

template <aim Aim>
error_code follow_object(search &search, od::object object, const json_place &here);
template <aim Aim> error_code follow_array(search &search, od::array array, const json_place &here);

INLINED const char *in_line(const struct json *json, std::string_view text)
{
    return json->unmasked ? json->unmasked + (text.data() - json->masked.data()) : text.data();
}

/* Leaves `text` without data for null. */
template <aim Aim>
INLINED error_code scalar_text(search &search, od::value &value, std::string_view &text)
{
    text = value.raw_json_token();
    while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ')
        text.remove_suffix(1);
    if (text.empty() || text.front() != '"') {
        const bool is_number =
            !text.empty() && (text.front() == '-' || (text.front() >= '0' && text.front() <= '9'));
        if (!is_number && text != "true" && text != "false" && text != "null")
            return simdjson::TAPE_ERROR;
        text = text.front() == 'n' ? std::string_view()
                                   : std::string_view(in_line(search.json, text), text.size());
        return simdjson::SUCCESS;
    }
    if (text.size() >= 2 && text.back() == '"' &&
        (!search.has_escapes || text.find('\\') == std::string_view::npos)) {
        text = std::string_view(in_line(search.json, text) + 1, text.size() - 2);
        return simdjson::SUCCESS;
    }
    if (Aim == aim::values_as_they_stand)
        return not_as_it_stands;
    SIMDJSON_TRY(value.get_string().get(text));
    if (search.json->unmasked && text.contains(mask))
        return simdjson::UTF8_ERROR;
    std::string &copies = search.json->unescaped;
    copies.append(text);
    text = std::string_view(copies).substr(copies.size() - text.size());
    return simdjson::SUCCESS;
}

template <aim Aim>
INLINED error_code deliver(search &search, od::value &value, const json_place &here)
{
    std::string_view text;
    SIMDJSON_TRY(scalar_text<Aim>(search, value, text));
    if (!text.data())
        return simdjson::SUCCESS;
    for (unsigned left = here.ending & search.unfinished; left; left &= left - 1) {
        auto path = static_cast<unsigned>(__builtin_ctz(left));
        if (Aim == aim::values_as_they_stand) {
            static_cast<json_values *>(search.context)->texts[path] = text.data();
            static_cast<json_values *>(search.context)->sizes[path] =
                static_cast<uint32_t>(text.size());
        } else {
            search.visit(search.context, path, text.data(), text.size());
        }
    }
    search.unfinished &= ~here.ending | search.plan.repeating;
    return simdjson::SUCCESS;
}

/* Recursion is as deep as a path is long. */
template <aim Aim>
INLINED error_code follow(search &search, od::value value, const json_place &here)
{
    const char first = *value.raw_json_token().data();
    if (first == '[' && here.first_element < here.end) {
        od::array array;
        SIMDJSON_TRY(value.get_array().get(array));
        return follow_array<Aim>(search, array, here);
    }
    if (first != '{')
        return first == '[' || !here.ending || Aim == aim::objects
                   ? simdjson::SUCCESS
                   : deliver<Aim>(search, value, here);
    od::object object;
    SIMDJSON_TRY(value.get_object().get(object));
    if (Aim != aim::objects || !here.ending)
        return follow_object<Aim>(search, object, here);
    std::string_view text;
    SIMDJSON_TRY(object.raw_json().get(text));
    search.visit(search.context, 0, in_line(search.json, text), text.rfind('}') + 1);
    return simdjson::SUCCESS;
}

INLINED bool is_key(const json_step &step, const char *raw)
{
    uint64_t start;
    std::memcpy(&start, raw, sizeof start);
    if ((start & step.mask) != step.start)
        return false;
    for (size_t at = sizeof start; at < step.size; at++)
        if (raw[at] != step.key[at])
            return false;
    return raw[step.size] == '"';
}

template <aim Aim>
error_code follow_object(search &search, od::object object, const json_place &here)
{
    const json_step *end = search.plan.steps.items + here.first_element;
    for (auto member : object) {
        od::raw_json_string raw;
        std::string_view key;
        SIMDJSON_TRY(member.key().get(raw));
        const json_step *step = search.plan.steps.items + here.first_key;
        if (Aim != aim::values_as_they_stand && search.has_escapes &&
            raw.raw()[std::strcspn(raw.raw(), "\"\\")] != '"') {
            SIMDJSON_TRY(member.unescaped_key().get(key));
            while (step < end && key != std::string_view(step->key, step->size))
                step++;
        } else {
            while (step < end && !is_key(*step, raw.raw()))
                step++;
        }
        if (step == end)
            continue;
        SIMDJSON_TRY(
            follow<Aim>(search, member.value().value_unsafe(), search.plan.places.items[step->to]));
        if (!search.unfinished)
            break;
    }
    return simdjson::SUCCESS;
}

template <aim Aim> error_code follow_array(search &search, od::array array, const json_place &here)
{
    const json_step *end = search.plan.steps.items + here.end;
    size_t index = 0;
    for (auto element : array) {
        od::value value;
        SIMDJSON_TRY(element.get(value));
        const json_step *step = search.plan.steps.items + here.first_element;
        while (step < end && step->size != index && step->size != JSON_ANY_INDEX)
            step++;
        index++;
        if (step < end)
            SIMDJSON_TRY(follow<Aim>(search, value, search.plan.places.items[step->to]));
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
        if (type == od::json_type::string || type == od::json_type::number ||
            type == od::json_type::boolean)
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
    /* nginx copies a header's bytes as they came, and that must not cost the other fields. */
    json->unmasked = error == simdjson::UTF8_ERROR ? line : nullptr;
    if (json->unmasked) {
        json->masked.assign(line, size).append(simdjson::SIMDJSON_PADDING, ' ');
        std::ranges::replace_if(json->masked, [](char byte) { return byte & 0x80; }, mask);
        error = json->parser.iterate(json->masked.data(), size, json->masked.size()).get(document);
    }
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

template <aim Aim>
const char *search_line(struct json *json, const char *line, size_t size, const json_plan &plan,
                        json_visitor *visit, void *context)
{
    search search = {json,  plan,   plan.wanted, std::memchr(line, '\\', size) != nullptr,
                     visit, context};
    /* Reserved now, so that earlier copies never move. */
    if (search.has_escapes) {
        json->unescaped.reserve(size + 2 * margin);
        json->unescaped.resize(margin);
    }
    return with_object(json, line, size, [&](od::object object) {
        return follow_object<Aim>(search, object, plan.places.items[0]);
    });
}

} // namespace

struct json *json_create()
{
    return new (std::nothrow) json;
}

void json_destroy(struct json *json)
{
    delete json;
}

const char *json_find(struct json *json, const char *line, size_t size, const json_plan *plan,
                      json_visitor *visit, void *context)
{
    return search_line<aim::values>(json, line, size, *plan, visit, context);
}

const char *json_each(struct json *json, const char *line, size_t size, const json_plan *plan,
                      json_visitor *visit, void *context)
{
    return search_line<aim::objects>(json, line, size, *plan, visit, context);
}

/* A line is known to hold one whole object only once the next object starts the next line. */
void json_find_in_lines(struct json *json, const char *text, const uint32_t *ends, size_t count,
                        const json_plan *plan, json_values *values)
{
    for (size_t line = 0; line < count; line++)
        values[line].usual = false;
    json->unmasked = nullptr;
    const uint32_t first = ends[-1] + 1;
    const size_t size = ends[count - 1] - first;
    od::document_stream stream;
    if (json->parser.iterate_many(text + first, size, JSON_MOST_BYTES_AT_ONCE).get(stream))
        return;
    search search = {json, *plan, 0, std::memchr(text + first, '\\', size) != nullptr};
    size_t line = 0;
    bool searched = false;
    for (auto at = stream.begin(); at != stream.end(); ++at) {
        od::document_reference document;
        od::object object;
        if ((*at).get(document))
            return;
        const size_t start = first + at.current_index();
        if (searched)
            values[line].usual =
                start == ends[line] + 1 && text[start - 2 - (text[start - 2] == '\r')] == '}';
        while (ends[line] < start)
            line++;
        searched = start == static_cast<uint32_t>((ends - 1)[line] + 1) && text[start] == '{';
        if (!searched)
            continue;
        search.context = &(values[line] = {});
        search.unfinished = plan->wanted;
        error_code error = document.get_object().get(object);
        if (!error)
            error = follow_object<aim::values_as_they_stand>(search, object, plan->places.items[0]);
        if (error && error != not_as_it_stands)
            return;
        /* What was not found may be under a key with escapes. */
        searched = !error && !(search.unfinished && search.has_escapes);
    }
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
