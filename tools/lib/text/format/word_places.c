#include "text/format/word_places.h"

constexpr size_t MOST_WORDS = 24;

struct word_run {
    struct slice text;
    size_t count;
    uint32_t ends[1 + MOST_WORDS + SPLIT_SLACK];
};

/* Takes the words up to a quote. */
static bool take_run(struct word_run *run, const struct scan_kernel *kernel, struct slice *rest)
{
    run->text = slice_cut(rest, '"');
    run->ends[0] = UINT32_MAX;
    run->count = kernel->split(run->text, SEPARATOR_BLANKS, MOST_WORDS, run->ends + 1);
    return run->count && run->count < MOST_WORDS;
}

static bool pass_quoted(struct slice *rest)
{
    struct slice quoted = slice_cut(rest, '"');
    return rest->size && *rest->data == ' ' && slice_end(quoted)[-1] != '\\';
}

static struct slice word_in(const struct word_run *run, size_t word)
{
    return slice_trim(slice_between(run->text.data + (uint32_t)(run->ends[word] + 1),
                                    run->text.data + run->ends[word + 1]));
}

/* Two bits for each word before the time, which tell a host from an address, a list or a dash, and
 * two for how the quoted text after the run starts and ends. */
static uint64_t look_of(const struct word_run *run, size_t anchor, struct slice line)
{
    const char *quote = slice_end(run->text);
    bool has_quote = quote < slice_end(line);
    uint64_t look = !has_quote ? 0
                    : !is_blank(quote[-1])
                        ? 1
                        : 2 + !memchr(quote + 1, '"', (size_t)(slice_end(line) - quote - 1));
    for (size_t i = 0; i < anchor; i++) {
        struct slice word = word_in(run, i);
        look = look << 2 | (word.size < 2                ? 0
                            : slice_end(word)[-1] == ',' ? 1
                                                         : 2U + is_digit(*word.data));
    }
    return look;
}

/* It has no data if the word is not of that form. */
static struct slice field_in(const struct word_run runs[2], struct word_place place)
{
    struct slice word = word_in(&runs[place.run], (size_t)place.word);
    if (place.in_brackets)
        return timestamp_is_bracketed(word) ? (struct slice){word.data + 1, word.size - 2}
                                            : (struct slice){};
    if (!place.before_port)
        return word;
    struct slice host = slice_cut(&word, ':');
    return word.size && !memchr(word.data, ':', word.size) ? host : (struct slice){};
}

static bool find_place(struct word_place *place, const struct word_run runs[2], struct slice field)
{
    for (int run = 0; run < 2; run++) {
        for (int i = 0; i < 3 * (int)runs[run].count; i++) {
            *place = (struct word_place){run, i / 3, i % 3 == 1, i % 3 == 2};
            struct slice found = field_in(runs, *place);
            if (found.data == field.data && found.size == field.size)
                return true;
        }
    }
    return false;
}

void word_places_learn(struct word_places *words, const struct layout *layout,
                       const struct scan_kernel *kernel, struct slice line,
                       const struct slice *fields)
{
    struct word_run runs[2];
    struct slice rest = line;
    *words = (struct word_places){};
    if (!take_run(&runs[0], kernel, &rest))
        return;
    if (!pass_quoted(&rest) || !take_run(&runs[1], kernel, &rest))
        runs[1].count = 0;
    while (words->anchor < runs[0].count && !timestamp_is_bracketed(word_in(runs, words->anchor)))
        words->anchor++;
    for (unsigned field = 0; field < layout->field_count; field++) {
        words->places[field].run = -1;
        if (layout_has(layout, field) &&
            (fields[field].data ? !find_place(&words->places[field], runs, fields[field])
                                : field != ROLE_SERVER || !layout_server_leads(layout)))
            return;
        words->needs_second |= words->places[field].run == 1;
    }
    words->counts[0] = words->anchor < runs[0].count ? runs[0].count : 0;
    words->counts[1] = runs[1].count;
    words->look = look_of(runs, words->anchor, line);
}

bool word_places_split(const struct word_places *words, const struct layout *layout,
                       const struct scan_kernel *kernel, struct slice line, struct slice *fields)
{
    struct word_run runs[2];
    struct slice rest = line;
    if (!take_run(&runs[0], kernel, &rest) || runs[0].count != words->counts[0] ||
        !timestamp_is_bracketed(word_in(runs, words->anchor)) ||
        look_of(runs, words->anchor, line) != words->look)
        return false;
    if (words->needs_second && !(pass_quoted(&rest) && take_run(&runs[1], kernel, &rest) &&
                                 runs[1].count == words->counts[1]))
        return false;
    for (unsigned field = 0; field < layout->field_count; field++) {
        bool is_there = words->places[field].run >= 0;
        fields[field] = is_there ? field_in(runs, words->places[field]) : (struct slice){};
        if (is_there && !fields[field].data)
            return false;
    }
    return true;
}
