#include "text/scan.h"

#include "base/clock.h"
#include "text/digits.h"
#include "text/timestamp.h"
#include "text/vectors.h"

/* The low `count` bits, or all 64. */
ALWAYS_INLINE uint64_t first_bits(size_t count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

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
        if (count >= wanted)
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

ALWAYS_INLINE bool parse_ipv4(struct slice text, uint32_t *address)
{
    if (parse_dotted(text, address))
        return true;
    uint64_t number;
    if (!digits_parse(text.data, text.size, &number))
        return false;
    *address = (uint32_t)number;
    return number <= UINT32_MAX;
}

static bool ipv4(struct slice text, uint32_t *address)
{
    return parse_ipv4(text, address);
}

/* Up to 11 digits, and up to 6 more after a point. */
ALWAYS_INLINE bool parse_seconds(struct slice text, int64_t *time)
{
    static const uint64_t unit[] = {0, 100000, 10000, 1000, 100, 10, 1};
    size_t whole = (size_t)__builtin_ctzll(matches_32(text.data, '.') | UINT64_C(1) << text.size);
    size_t decimals = whole < text.size ? text.size - whole - 1 : 0;
    uint64_t seconds;
    uint64_t faults = 0;
    if (whole > 11 || decimals > 6 || !digits_parse(text.data, whole, &seconds))
        return false;
    *time = (int64_t)(seconds * SECOND +
                      digits_before(slice_end(text), decimals, &faults) * unit[decimals]);
    return !faults;
}

ALWAYS_INLINE void plain_rows_as(struct line_run *run, char separator,
                                 const struct server_cache *cache, struct batch *batch, bool timed)
{
    const struct line_run lines = *run;
    size_t row = batch->count;
    size_t line = lines.next;
    size_t end = line + BATCH_ROWS - row < lines.count ? line + BATCH_ROWS - row : lines.count;
    for (; line < end; line++, row++) {
        struct slice text = line_run_get(&lines, line);
        uint64_t separators =
            timed ? matches_64(text.data, separator) : matches_32(text.data, separator);
        size_t server = 0;
        if (timed) {
            size_t time_end = (size_t)__builtin_ctzll(separators | UINT64_C(1) << 31);
            if (UNLIKELY(!parse_seconds((struct slice){text.data, time_end}, &batch->times[row])))
                break;
            separators &= separators - 1;
            server = time_end + 1 + (text.data[time_end + 1] == ' ');
        }
        size_t server_end = (size_t)__builtin_ctzll(separators | UINT64_C(1) << 63);
        size_t client = server_end + 1 + (text.data[server_end + 1] == ' ');
        if (UNLIKELY(client >= text.size ||
                     !server_cache_find(cache,
                                        (struct slice){text.data + server, server_end - server},
                                        &batch->servers[row]) ||
                     !parse_ipv4(slice_after(text, client), &batch->clients[row])))
            break;
    }
    run->next = line;
    batch->count = (uint32_t)row;
}

static void plain_rows(struct line_run *run, char separator, const struct server_cache *cache,
                       struct batch *batch)
{
    if (batch->has_times)
        plain_rows_as(run, separator, cache, batch, true);
    else
        plain_rows_as(run, separator, cache, batch, false);
}

const struct scan_kernel KERNEL_NAME(scan_kernel) = {line_ends, split, ipv4, plain_rows};
