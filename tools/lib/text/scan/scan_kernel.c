#include "text/scan/scan.h"

#include "base/clock.h"

#include "text/scan/usual_clients.h"

static size_t line_ends(const char *text, size_t from, size_t size, uint32_t *ends)
{
    size_t count = 0;
    size_t at = from;
    for (; at + 64 <= size; at += 64)
        count += write_positions(matches_64(text + at, '\n'), (uint32_t)at, ends + count);
    uint64_t last = matches_64(text + at, '\n') & first_bits(size - at);
    return count + write_positions(last, (uint32_t)at, ends + count);
}

/* Sets each bit that has an odd number of set bits at or below it. */
ALWAYS_INLINE uint64_t between_marks(uint64_t marks)
{
    for (int shift = 1; shift < 64; shift *= 2)
        marks ^= marks << shift;
    return marks;
}

/* All ones if the top bit is set. */
ALWAYS_INLINE uint64_t carry_of(uint64_t bits)
{
    return 0 - (bits >> 63);
}

ALWAYS_INLINE size_t split_delimited(struct slice line, char separator, size_t wanted,
                                     uint32_t *ends)
{
    size_t count = 0;
    uint64_t quoted = 0;
    for (size_t at = 0; at < line.size; at += 64) {
        uint64_t in_line = first_bits(line.size - at);
        uint64_t separators = matches_64(line.data + at, separator) & in_line;
        uint64_t quotes = matches_64(line.data + at, '"') & in_line;
        if (UNLIKELY(quotes | quoted)) {
            uint64_t inside = between_marks(quotes) ^ quoted;
            bool at_start = !at || line.data[at - 1] == separator || line.data[at - 1] == '"';
            if (quotes & inside & ~((separators | quotes) << 1 | at_start))
                return 0; /* a quote that opens in the middle of a field */
            separators &= ~inside;
            quoted = carry_of(inside);
        }
        count += count < wanted ? write_positions(separators, (uint32_t)at, ends + count)
                                : (size_t)__builtin_popcountll(separators);
    }
    ends[count < wanted ? count : wanted] = (uint32_t)line.size;
    return quoted ? 0 : count + 1;
}

ALWAYS_INLINE size_t split_blanks(struct slice line, size_t wanted, uint32_t *ends)
{
    size_t count = 0;
    uint64_t bracketed = 0;
    uint64_t after_blank = 1;
    for (size_t at = 0; at <= line.size; at += 64) {
        const char *text = line.data + at;
        uint64_t in_line = first_bits(line.size - at);
        uint64_t quotes = matches_64(text, '"') & in_line;
        uint64_t brackets = (matches_64(text, '[') | matches_64(text, ']')) & in_line;
        uint64_t inside = between_marks(brackets) ^ bracketed;
        uint64_t blanks = ((matches_64(text, ' ') | matches_64(text, '\t')) & ~inside) | ~in_line;
        uint64_t field_ends = blanks & ~(blanks << 1 | after_blank);
        if (quotes)
            field_ends &= (quotes & -quotes) - 1;
        count += write_positions(field_ends, (uint32_t)at, ends + count);
        if (count >= wanted || (at + 64 > line.size && !quotes && !(inside >> 63)))
            return count;
        bracketed = carry_of(inside);
        after_blank = blanks >> 63;
        if (quotes)
            break;
    }
    return 0;
}

static size_t split(struct slice line, char separator, size_t wanted, uint32_t *ends)
{
    return separator == SEPARATOR_BLANKS ? split_blanks(line, wanted, ends)
                                         : split_delimited(line, separator, wanted, ends);
}

ALWAYS_INLINE bool parse_ipv4(struct slice text, bool integers, uint32_t *address)
{
    uint64_t number;
    if (matches_32(text.data, '.') & first_bits(text.size))
        return parse_dotted(text, address);
    if (!integers || !parse_digits(text, &number))
        return false;
    *address = (uint32_t)number;
    return number <= UINT32_MAX;
}

static bool ipv4(struct slice text, bool integers, uint32_t *address)
{
    return parse_ipv4(text, integers, address);
}

ALWAYS_INLINE bool parse_seconds(struct slice text, int64_t *time)
{
    size_t whole = (size_t)__builtin_ctzll(matches_32(text.data, '.') | ~first_bits(text.size) |
                                           UINT64_C(1) << 32);
    size_t decimals = text.size - whole - (whole < text.size);
    return whole - 1 < 10 && decimals <= 6 &&
           parse_millionths(text.data + whole, whole, decimals, (uint64_t *)time);
}

static bool seconds(struct slice text, int64_t *time)
{
    return parse_seconds(text, time);
}

ALWAYS_INLINE bool parse_like_last_date(const struct date_pattern *pattern, struct slice text,
                                        int64_t *time)
{
    if (text.size != pattern->size || !text.size)
        return false;
    uint64_t faults = 0;
    for (size_t at = 0; at < sizeof pattern->text; at += sizeof faults) {
        uint64_t words[3];
        memcpy(&words[0], text.data + at, sizeof *words);
        memcpy(&words[1], pattern->text + at, sizeof *words);
        memcpy(&words[2], pattern->varies + at, sizeof *words);
        faults |= (words[0] ^ words[1]) & ~words[2];
    }
    uint64_t in_minute;
    bool parsed =
        parse_millionths(text.data + pattern->seconds_at + 2, 2, pattern->decimals, &in_minute);
    *time = pattern->base + (int64_t)in_minute;
    return parsed && !faults && in_minute < 61 * SECOND;
}

/* Lines are taken a group at a time and one field after another. Doing a whole line at once makes
 * one long chain of dependent steps, which the processor cannot overlap with the next. */
constexpr int GROUP = 32;

/* Each step returns how many of the `count` lines it could do, and leaves their rest in `lines`. */
ALWAYS_INLINE size_t take_times(struct slice *lines, size_t count, char separator, int64_t *times)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = (size_t)__builtin_ctz(matches_32(lines[i].data, separator) | 1U << 31);
        size_t skip = size + 1 + (lines[i].data[size + 1] == ' ');
        if (UNLIKELY(skip >= lines[i].size ||
                     !parse_seconds((struct slice){lines[i].data, size}, &times[i])))
            return i;
        lines[i] = slice_after(lines[i], skip);
    }
    return count;
}

ALWAYS_INLINE size_t take_servers(struct slice *lines, size_t count, char separator,
                                  const struct server_cache *cache, uint32_t *servers)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = (size_t)__builtin_ctz(matches_32(lines[i].data, separator) | 1U << 31);
        size_t skip = size + 1 + (lines[i].data[size + 1] == ' ');
        if (UNLIKELY(skip >= lines[i].size || size == 31 ||
                     !server_cache_find(cache, (struct slice){lines[i].data, size}, &servers[i])))
            return i;
        lines[i] = slice_after(lines[i], skip);
    }
    return count;
}

/* For rows whose servers are in the batch already. */
static size_t take_any_clients(const struct slice *lines, size_t count,
                               const struct row_shape *shape, struct batch *batch, size_t row)
{
    struct buffer *labels = &batch->labels;
    buffer_reserve(labels, count * (sizeof(uint16_t) + USUAL_LABEL_SIZE));
    for (size_t i = 0; i < count; i++, row++) {
        char *label = labels->data + labels->size + sizeof(uint16_t);
        uint16_t size = (uint16_t)(1 + (shape->text_clients ? lines[i].size : 16));
        if (shape->text_clients ? label_text(lines[i], label) : label_ipv6(lines[i], label)) {
            memcpy(label - sizeof size, &size, sizeof size);
            batch->servers[row] |= BATCH_LABELLED;
            batch->clients[row] = (uint32_t)labels->size;
            labels->size += sizeof size + size;
        } else if (shape->text_clients ||
                   !parse_ipv4(lines[i], shape->integer_clients, &batch->clients[row])) {
            return i;
        }
    }
    return count;
}

ALWAYS_INLINE size_t take_clients(const struct slice *lines, size_t count,
                                  const struct row_shape *shape, struct batch *batch)
{
    uint32_t *clients = batch->clients + batch->count;
    size_t most = shape->text_clients ? 0 : count;
    size_t i = 0;
    while (i + DOTTED_AT_ONCE <= most && parse_several_dotted(lines + i, clients + i))
        i += DOTTED_AT_ONCE;
    while (i < most && parse_ipv4(lines[i], shape->integer_clients, &clients[i]))
        i++;
    return i == count ? i
                      : i + take_any_clients(lines + i, count - i, shape, batch, batch->count + i);
}

ALWAYS_INLINE size_t take_plain(struct slice *lines, size_t count, const struct row_shape *shape,
                                struct batch *batch)
{
    size_t row = batch->count;
    if (batch->has_times)
        count = take_times(lines, count, shape->separator, batch->times + row);
    count = take_servers(lines, count, shape->separator, shape->cache, batch->servers + row);
    return take_clients(lines, count, shape, batch);
}

ALWAYS_INLINE struct slice field_of(struct slice line, const uint32_t *ends, int first, int last)
{
    const char *start = line.data + (uint32_t)(ends[first - 1] + 1);
    const char *end = line.data + ends[last];
    return slice_between(start + (*start == ' ' && start < end), end);
}

/* Without the quotes around it, or brackets where those are allowed. */
ALWAYS_INLINE struct slice unwrapped(struct slice field, char separator)
{
    bool quoted = field.data[0] == '"' && slice_end(field)[-1] == '"';
    bool bracketed =
        separator == SEPARATOR_BLANKS && field.data[0] == '[' && slice_end(field)[-1] == ']';
    return (quoted || bracketed) && field.size > 2 ? (struct slice){field.data + 1, field.size - 2}
                                                   : field;
}

/* Leaves the clients in `lines`. */
ALWAYS_INLINE size_t take_fields(struct slice *lines, size_t count, const struct row_shape *shape,
                                 struct slice *times, struct slice *servers)
{
    int last = shape->client > shape->server ? shape->client : shape->server;
    last = last > shape->anchor ? last : shape->anchor;
    size_t needed = (size_t)(last > shape->time_end ? last : shape->time_end) + 1;
    size_t most = shape->column_count ? shape->column_count : SIZE_MAX;
    size_t least = shape->column_count > needed ? shape->column_count : needed;
    char separator = shape->separator;
    size_t wanted = separator == SEPARATOR_BLANKS && shape->column_count ? most + 1 : needed;
    uint32_t ends[GROUP][1 + ROW_SHAPE_COLUMNS + SPLIT_SLACK];
    for (size_t i = 0; i < count; i++) {
        ends[i][0] = UINT32_MAX;
        size_t found = separator == SEPARATOR_BLANKS
                           ? split_blanks(lines[i], wanted, ends[i] + 1)
                           : split_delimited(lines[i], separator, wanted, ends[i] + 1);
        char first = lines[i].data[0];
        if (UNLIKELY(found < least || found > most || first == '#' || is_blank(first) ||
                     (shape->anchor >= 0 &&
                      !timestamp_is_bracketed(
                          field_of(lines[i], ends[i] + 1, shape->anchor, shape->anchor)))))
            count = i;
    }
    for (size_t i = 0; i < count; i++) {
        if (shape->time >= 0)
            times[i] =
                unwrapped(field_of(lines[i], ends[i] + 1, shape->time, shape->time_end), separator);
        if (shape->server >= 0)
            servers[i] = field_of(lines[i], ends[i] + 1, shape->server, shape->server);
        lines[i] =
            unwrapped(field_of(lines[i], ends[i] + 1, shape->client, shape->client), separator);
        if (shape->client_has_port)
            lines[i] = address_without_port(lines[i]);
    }
    return count;
}

ALWAYS_INLINE struct slice found_for(const struct json_values *found, enum role role)
{
    return (struct slice){found->texts[role], found->sizes[role]};
}

/* The same for JSON, which has been split already. */
ALWAYS_INLINE size_t take_found(struct slice *lines, size_t count, const struct row_shape *shape,
                                const struct json_values *found, struct slice *times,
                                struct slice *servers)
{
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(!found[i].usual || !found[i].sizes[ROLE_CLIENT] ||
                     (shape->time >= 0 && !found[i].sizes[ROLE_TIME])))
            return i;
        times[i] = found_for(&found[i], ROLE_TIME);
        servers[i] = found_for(&found[i], ROLE_SERVER);
        lines[i] = found_for(&found[i], ROLE_CLIENT);
    }
    return count;
}

ALWAYS_INLINE size_t take_columns(struct slice *lines, size_t count, size_t first_line,
                                  const struct row_shape *shape, struct batch *batch)
{
    struct slice times[GROUP];
    struct slice servers[GROUP];
    size_t row = batch->count;
    count = shape->separator
                ? take_fields(lines, count, shape, times, servers)
                : take_found(lines, count, shape, shape->found + first_line, times, servers);

    for (size_t i = 0; i < count; i++) {
        batch->servers[row + i] = shape->only_server;
        if (UNLIKELY(shape->server >= 0 &&
                     !server_cache_find(shape->cache, servers[i], &batch->servers[row + i])))
            count = i;
    }
    for (size_t i = 0; shape->time >= 0 && i < count; i++) {
        int64_t *time = &batch->times[row + i];
        if (parse_like_last_date(&shape->times->pattern, times[i], time))
            continue;
        if (UNLIKELY(!(!shape->times->format && parse_seconds(times[i], time)) &&
                     !timestamp_parse(shape->times, times[i], time)))
            count = i;
    }
    return take_clients(lines, count, shape, batch);
}

static void usual_rows(struct line_run *run, const struct row_shape *shape, struct batch *batch)
{
    /* Groups start small, so that little is wasted where usual lines are rare. */
    for (size_t group = 2;; group = group < GROUP ? 4 * group : GROUP) {
        struct slice lines[GROUP];
        size_t count = run->count - run->next < group ? run->count - run->next : group;
        count = BATCH_ROWS - batch->count < count ? BATCH_ROWS - batch->count : count;
        for (size_t i = 0; i < count; i++)
            lines[i] = line_run_get(run, run->next + i);
        size_t done = shape->plain ? take_plain(lines, count, shape, batch) : 0;
        if (!done) {
            for (size_t i = 0; shape->plain && i < count; i++)
                lines[i] = line_run_get(run, run->next + i);
            done = take_columns(lines, count, run->next, shape, batch);
        }
        run->next += done;
        batch->count += (uint32_t)done;
        if (done < group)
            return;
    }
}

ALWAYS_INLINE bool has_braces(struct slice line, size_t count)
{
    size_t opens = 0;
    size_t closes = 0;
    for (size_t at = 0; at < line.size; at += 64) {
        opens += (size_t)__builtin_popcountll(matches_64(line.data + at, '{') &
                                              first_bits(line.size - at));
        closes += (size_t)__builtin_popcountll(matches_64(line.data + at, '}') &
                                               first_bits(line.size - at));
    }
    return opens == count && closes == count && slice_end(line)[-1] == '}';
}

/* The end of the value that starts here, or `limit` or more if it is not of the kind expected. */
ALWAYS_INLINE const char *end_of_value(const char *text, const char *limit,
                                       const struct json_shape_step *step)
{
    if (step->end != '"') {
        uint32_t stops =
            matches_32(text, step->end) | matches_32(text, '"') | matches_32(text, ',');
        const char *end = text + __builtin_ctzll(stops | UINT64_C(1) << 32);
        bool is_scalar =
            step->paths ? is_digit(*text) || *text == '-' : *text != '{' && *text != '[';
        return is_scalar && *end == step->end && !is_blank(end[-1]) ? end : limit;
    }
    while (text < limit) {
        uint32_t stops = matches_32(text, '"') | matches_32(text, '\\');
        text += __builtin_ctzll(stops | UINT64_C(1) << 32);
        if (stops && (*text == '"' || step->paths))
            return *text == '"' ? text : limit;
        text += stops ? 2 : 0;
    }
    return limit;
}

ALWAYS_INLINE bool has_shape(struct slice line, const struct json_shape *shape,
                             struct json_values *found)
{
    const char *text = line.data;
    *found = (struct json_values){};
    for (const struct json_shape_step *step = shape->steps; step < shape->steps + shape->step_count;
         step++) {
        if (differences_32(text, step->text) << (32 - step->size))
            return false;
        const char *value = text + step->size;
        text = step->end ? end_of_value(value, slice_end(line), step) : value;
        if (text >= slice_end(line))
            return false;
        for (unsigned left = step->paths; left; left &= left - 1) {
            found->texts[__builtin_ctz(left)] = value;
            found->sizes[__builtin_ctz(left)] = (uint32_t)(text - value);
        }
    }
    return (*text != '"' || text[1] == shape->follower) && has_braces(line, shape->braces);
}

static size_t json_by_shape(const struct line_run *run, const struct json_shape *shape,
                            struct json_values *found)
{
    constexpr size_t PATIENCE = 8;
    size_t count = 0;
    for (size_t line = run->next; line < run->count && line - run->next <= 2 * count + PATIENCE;
         line++)
        count += found[line].usual = has_shape(line_run_get(run, line), shape, &found[line]);
    return count;
}

const struct scan_kernel KERNEL_NAME(scan_kernel) = {line_ends, split,      ipv4,
                                                     seconds,   usual_rows, json_by_shape};
