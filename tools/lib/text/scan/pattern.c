#include "text/scan/pattern.h"

#include "base/error.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

constexpr uint32_t MOST_GROUPS = 255;

/* A step may scan the whole line, so a long line is allowed fewer. */
constexpr size_t MOST_STEPS = 1'000'000;
constexpr size_t MOST_BYTE_STEPS = 1'000'000'000;

static pcre2_code *compile(struct slice expression, uint32_t options)
{
    int fault;
    size_t at;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)expression.data, expression.size,
                                     options | PCRE2_NEVER_UTF, &fault, &at, nullptr);
    if (!code) {
        unsigned char reason[128];
        pcre2_get_error_message(fault, reason, sizeof reason);
        error_record("%s, at character %zu of '%.*s'", reason, at, SLICE_SHOWN(expression));
    }
    return code;
}

static uint32_t fact_of(const pcre2_code *code, uint32_t fact)
{
    uint32_t value = 0;
    pcre2_pattern_info(code, fact, &value);
    return value;
}

/* PCRE2 counts its steps afresh at each place where it starts, so the search is made a part of the
 * expression. */
static pcre2_code *compile_anchored(struct slice expression)
{
    pcre2_code *code = compile(expression, 0);
    if (!code || fact_of(code, PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED)
        return code;
    pcre2_code_free(code);
    struct buffer searching = {};
    buffer_printf(&searching, "(?s:.*?)(?:%.*s\\E)", (int)expression.size, expression.data);
    code = compile(buffer_slice(&searching), PCRE2_ANCHORED);
    buffer_free(&searching);
    return code;
}

/* A group with no name gets one that nobody can ask for. */
static void name_groups(struct pattern *pattern)
{
    const unsigned char *table;
    const char *names[MOST_GROUPS + 1] = {};
    pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMETABLE, (void *)&table);
    for (uint32_t i = 0; i < fact_of(pattern->code, PCRE2_INFO_NAMECOUNT); i++) {
        names[table[1]] = (const char *)table + 2;
        table += fact_of(pattern->code, PCRE2_INFO_NAMEENTRYSIZE);
    }
    for (uint32_t group = 1; group <= fact_of(pattern->code, PCRE2_INFO_CAPTURECOUNT); group++)
        if (!names[group] || names_add(&pattern->groups, slice_of(names[group])) != group - 1)
            names_add(&pattern->groups, (struct slice){(char[]){'\n', (char)group}, 2});
}

const struct pattern *pattern_get(struct slice expression)
{
    static struct names expressions;
    static ARRAY(struct pattern *) patterns;
    uint32_t known = names_find(&expressions, expression);
    if (known != NAMES_ABSENT)
        return patterns.items[known];
    pcre2_code *code = compile_anchored(expression);
    if (code && fact_of(code, PCRE2_INFO_CAPTURECOUNT) > MOST_GROUPS) {
        error_record("it has more than %u fields", MOST_GROUPS);
        pcre2_code_free(code);
        return nullptr;
    }
    if (!code)
        return nullptr;
    struct pattern *pattern = memory_zeroed(1, sizeof *pattern);
    pattern->code = code;
    name_groups(pattern);
    names_add(&expressions, expression);
    array_add(&patterns, pattern);
    return pattern;
}

void pattern_hasten(const struct pattern *pattern)
{
    pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
}

enum match pattern_match(const struct pattern *pattern, struct matcher *matcher, struct slice text)
{
    if (!matcher->data) {
        matcher->data = pcre2_match_data_create(MOST_GROUPS + 1, nullptr);
        matcher->context = pcre2_match_context_create(nullptr);
        if (!matcher->data || !matcher->context)
            memory_charge(SIZE_MAX);
        matcher->offsets = pcre2_get_ovector_pointer(matcher->data);
    }
    bool is_short = text.size <= MOST_BYTE_STEPS / MOST_STEPS;
    pcre2_set_match_limit(matcher->context,
                          (uint32_t)(is_short ? MOST_STEPS : MOST_BYTE_STEPS / text.size));
    matcher->text = text.data;
    matcher->groups_set = pcre2_match(pattern->code, (PCRE2_SPTR)text.data, text.size, 0, 0,
                                      matcher->data, matcher->context);
    if (matcher->groups_set >= PCRE2_ERROR_NOMATCH)
        return matcher->groups_set > 0 ? MATCH_YES : MATCH_NO;
    error_record("the pattern takes more than its limit of work on it");
    return MATCH_GAVE_UP;
}

void matcher_free(struct matcher *matcher)
{
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
    *matcher = (struct matcher){};
}
