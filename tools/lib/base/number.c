#include "base/number.h"

#include "base/clock.h"

#include <ctype.h>
#include <math.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>

bool number_parse_count(struct slice text, uint64_t *count)
{
    uint64_t value = 0;
    for (size_t at = 0; at < text.size; at++) {
        if (!is_digit(text.data[at]) || ckd_mul(&value, value, 10) ||
            ckd_add(&value, value, (uint64_t)(text.data[at] - '0')))
            return false;
    }
    *count = value;
    return text.size > 0;
}

bool number_parse_real(struct slice text, double *real)
{
    char string[64];
    char *end;
    if (!slice_to_string(text, string, sizeof string))
        return false;
    *real = strtod(string, &end);
    return end != string && !*end && isfinite(*real);
}

bool number_parse_amount(struct slice text, double *amount)
{
    static const char suffixes[] = {'k', 'K', 'm', 'M', 'g', 'G'};
    const char *suffix =
        text.size ? memchr(suffixes, text.data[text.size - 1], sizeof suffixes) : nullptr;
    if (!suffix || *suffix == 'm') /* that could be minutes, or thousandths */
        return number_parse_real(text, amount);
    char spelled[64];
    int size = snprintf(spelled, sizeof spelled, "%.*se%d", (int)text.size - 1, text.data,
                        3 + 3 * (int)((suffix - suffixes) / 2));
    return size < (int)sizeof spelled && number_parse_real(slice_of(spelled), amount);
}

/* The digits after a decimal mark, times `unit`. Digits past the eighth only affect rounding. */
static bool parse_fraction(struct slice digits, int64_t unit, bool round_up, int64_t *scaled)
{
    const int64_t resolution = 100000000;
    int64_t fraction = 0;
    int64_t place = resolution;
    bool more = false;
    for (size_t at = 0; at < digits.size; at++) {
        if (!is_digit(digits.data[at]))
            return false;
        place /= 10;
        fraction += place * (digits.data[at] - '0');
        more |= place == 0 && digits.data[at] != '0';
    }
    *scaled = fraction * unit / resolution;
    *scaled += round_up && (more || fraction * unit % resolution);
    return true;
}

bool number_parse_scaled(struct slice text, int64_t unit, int64_t *scaled)
{
    bool negative = text.size && text.data[0] == '-';
    text = slice_after(text, negative);
    struct slice digits = {text.data, 0};
    while (digits.size < text.size && is_digit(text.data[digits.size]))
        digits.size++;
    uint64_t whole = 0;
    int64_t fraction = 0;
    if (digits.size ? !number_parse_count(digits, &whole) : text.size < 2)
        return false;
    if (digits.size < text.size) {
        char mark = text.data[digits.size];
        if ((mark != '.' && mark != ',') ||
            !parse_fraction(slice_after(text, digits.size + 1), unit, negative, &fraction))
            return false;
    }
    if (ckd_mul(scaled, whole, unit) || *scaled > TIME_LIMIT - fraction)
        return false;
    *scaled = negative ? -*scaled - fraction : *scaled + fraction;
    return true;
}

bool number_parse_duration(struct slice text, int64_t *duration)
{
    static const struct {
        const char *suffix;
        int64_t length;
    } units[] = {{"", SECOND},       {"ms", MILLISECOND},  {"s", SECOND},
                 {"m", 60 * SECOND}, {"h", 3600 * SECOND}, {"d", DAY}};
    struct slice number = text;
    while (number.size && isalpha((unsigned char)number.data[number.size - 1]))
        number.size--;
    for (size_t i = 0; i < countof(units); i++)
        if (slice_is(slice_after(text, number.size), units[i].suffix))
            return number_parse_scaled(number, units[i].length, duration);
    return false;
}

bool number_parse_size(struct slice text, uint64_t *bytes)
{
    static const char suffixes[] = {'K', 'M', 'G', 'T'};
    const char *suffix =
        text.size
            ? memchr(suffixes, toupper((unsigned char)text.data[text.size - 1]), sizeof suffixes)
            : nullptr;
    double size;
    text.size -= suffix != nullptr;
    if (!number_parse_real(text, &size))
        return false;
    size = ldexp(size, suffix ? 10 * (int)(suffix - suffixes + 1) : 0);
    if (size < 0 || size >= 0x1p62)
        return false;
    *bytes = (uint64_t)size;
    return true;
}
