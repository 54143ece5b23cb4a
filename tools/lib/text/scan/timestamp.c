#include "text/scan/timestamp.h"

#include "base/clock.h"
#include "base/number.h"
#include "text/scan/digits.h"

#include <math.h>
#include <stdlib.h>

static bool take_byte(struct slice *text, char byte)
{
    bool found = text->size && text->data[0] == byte;
    *text = slice_after(*text, found);
    return found;
}

/* Takes `least` to `most` digits. */
static bool take_number(struct slice *text, size_t least, size_t most, int *number)
{
    size_t count = 0;
    for (*number = 0; count < most && count < text->size && is_digit(text->data[count]); count++)
        *number = *number * 10 + (text->data[count] - '0');
    *text = slice_after(*text, count);
    return count >= least;
}

static bool take_month_name(struct slice *text, int *month)
{
    static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    for (*month = 1; text->size >= 3 && *month <= 12; ++*month) {
        if (strncasecmp(text->data, names + (size_t)3 * (size_t)(*month - 1), 3) == 0) {
            *text = slice_after(*text, 3);
            return true;
        }
    }
    return false;
}

/* 2013-12-17T, 2013/12/17 and a space, or 17/Dec/2013: */
static bool take_date(struct slice *text, struct tm *date)
{
    if (text->size > 4 && text->data[2] == '/')
        return take_number(text, 2, 2, &date->tm_mday) && take_byte(text, '/') &&
               take_month_name(text, &date->tm_mon) && take_byte(text, '/') &&
               take_number(text, 4, 4, &date->tm_year) &&
               (take_byte(text, ':') || take_byte(text, ' '));
    char mark = text->size > 4 && text->data[4] == '/' ? '/' : '-';
    return take_number(text, 4, 4, &date->tm_year) && take_byte(text, mark) &&
           take_number(text, 1, 2, &date->tm_mon) && take_byte(text, mark) &&
           take_number(text, 1, 2, &date->tm_mday) &&
           (take_byte(text, 'T') || take_byte(text, ' ') || take_byte(text, 't'));
}

/* Takes everything up to the end of the minutes. */
static bool take_minute(struct timestamp_reader *reader, struct slice *text)
{
    size_t size = reader->minute_size;
    if (size && text->size >= size && memcmp(text->data, reader->minute_text, size) == 0) {
        *text = slice_after(*text, size);
        return true;
    }
    const char *start = text->data;
    struct tm date = {};
    if (!take_date(text, &date) || !take_number(text, 1, 2, &date.tm_hour) ||
        !take_byte(text, ':') || !take_number(text, 2, 2, &date.tm_min))
        return false;
    date.tm_year -= 1900;
    date.tm_mon -= 1;
    struct tm normal = date;
    int64_t seconds = timegm(&normal);
    if (normal.tm_mon != date.tm_mon || normal.tm_mday != date.tm_mday ||
        normal.tm_hour != date.tm_hour)
        return false;
    reader->minute = seconds * SECOND;
    reader->minute_size = (size_t)(text->data - start);
    memcpy(reader->minute_text, start, reader->minute_size);
    return true;
}

/* Takes the digits after a decimal mark. */
static bool take_fraction(struct slice *text, int64_t *fraction)
{

    size_t before = text->size;
    int digits;
    bool found = take_number(text, 1, 6, &digits);
    *fraction = (int64_t)digits * decimal_unit[before - text->size];
    while (text->size && is_digit(text->data[0]))
        *text = slice_after(*text, 1);
    return found;
}

static bool parse_zone(struct slice text, int64_t *offset)
{
    *offset = 0;
    take_byte(&text, ' ');
    if (!text.size || take_byte(&text, 'Z') || take_byte(&text, 'z'))
        return !text.size;
    bool west = take_byte(&text, '-');
    if (!west && !take_byte(&text, '+'))
        return slice_is(text, "UTC") || slice_is(text, "GMT");
    int hours;
    int minutes = 0;
    if (!take_number(&text, 2, 2, &hours))
        return false;
    if ((take_byte(&text, ':') || text.size) && !take_number(&text, 2, 2, &minutes))
        return false;
    *offset = (int64_t)(west ? -60 : 60) * (hours * 60 + minutes) * SECOND;
    /* Go follows the offset with the zone's name. */
    return hours < 24 && minutes < 60 && (!text.size || slice_is(text, " UTC"));
}

static void remember_pattern(struct timestamp_reader *reader, struct slice text, size_t decimals,
                             int64_t base)
{
    struct date_pattern *pattern = &reader->pattern;
    if (text.size > sizeof pattern->text || decimals > 6)
        return;
    *pattern = (struct date_pattern){.size = text.size, reader->minute_size + 1, decimals, base};
    memcpy(pattern->text, text.data, text.size);
    memset(pattern->varies + text.size, 255, sizeof pattern->varies - text.size);
    memset(pattern->varies + pattern->seconds_at, 255, 2);
    memset(pattern->varies + pattern->seconds_at + 3, 255, decimals);
}

static bool parse_calendar(struct timestamp_reader *reader, struct slice text, int64_t *time)
{
    const struct slice whole = text;
    int seconds = 0;
    int64_t fraction = 0;
    int64_t offset;
    if (!take_minute(reader, &text))
        return false;
    bool has_seconds = take_byte(&text, ':');
    if (has_seconds && (!take_number(&text, 2, 2, &seconds) || seconds > 60))
        return false;
    size_t before_fraction = text.size;
    if ((take_byte(&text, '.') || take_byte(&text, ',')) && !take_fraction(&text, &fraction))
        return false;
    if (!parse_zone(text, &offset))
        return false;
    *time = reader->minute + seconds * SECOND + fraction - offset;
    if (has_seconds)
        remember_pattern(reader, whole, before_fraction - text.size - (before_fraction > text.size),
                         reader->minute - offset);
    return true;
}

/* Such as 1.5219117206e+09, which Go and awk write. */
static bool parse_scientific(struct slice text, int64_t *time)
{
    double number;
    if (memchr(text.data, 'x', text.size) || !number_parse_real(text, &number) ||
        fabs(number) > 9e18)
        return false;
    while (fabs(number) >= (double)TIMESTAMP_SECONDS_LIMIT)
        number /= 1000;
    *time = llround(number * (double)SECOND);
    return true;
}

static bool parse_number(struct slice text, int64_t *time)
{
    size_t digits = 0;
    while (digits < text.size && is_digit(text.data[digits]))
        digits++;
    int64_t unit = digits <= 11 ? SECOND : digits <= 14 ? MILLISECOND : 1;
    if (digits > 17 && digits == text.size)
        return number_parse_scaled((struct slice){text.data, digits - 3}, 1, time);
    return (digits <= 17 && number_parse_scaled(text, unit, time)) || parse_scientific(text, time);
}

/* A day ahead is allowed, for logs in local time. */
static void supply_year(struct tm *date)
{
    time_t latest = time(nullptr) + DAY / SECOND;
    bool is_leap_day = date->tm_mon == 1 && date->tm_mday == 29;
    struct tm trial;
    gmtime_r(&latest, &trial);
    for (date->tm_year = trial.tm_year;; date->tm_year--) {
        trial = *date;
        if (timegm(&trial) <= latest && (!is_leap_day || trial.tm_mon == 1))
            return;
    }
}

/* Days from the end of 1899, to the millisecond. */
static bool parse_spreadsheet(struct slice text, int64_t *time)
{
    constexpr double days_to_1970 = 25569;
    char number[32];
    double days;
    if (!slice_to_string(text, number, sizeof number))
        return false;
    if (strchr(number, ','))
        *strchr(number, ',') = '.';
    if (!number_parse_real(slice_of(number), &days) || fabs(days) > 1e6)
        return false;
    *time = llround((days - days_to_1970) * 86400e3) * MILLISECOND;
    return true;
}

static bool parse_by_format(const char *format, struct slice text, int64_t *time)
{
    char string[256];
    char head[256];
    const char *split = strstr(format, "%f");
    constexpr int UNSET = -10000;
    struct tm date = {.tm_year = UNSET, .tm_mday = 1};
    int64_t fraction = 0;
    if (!slice_to_string(text, string, sizeof string) ||
        !slice_to_string(split ? slice_between(format, split) : slice_of(format), head,
                         sizeof head))
        return false;
    const char *rest = strptime(string, head, &date);
    if (rest && split) {
        struct slice digits = slice_of(rest);
        rest =
            take_fraction(&digits, &fraction) ? strptime(digits.data, split + 2, &date) : nullptr;
    }
    /* strptime takes any name for a zone, and ignores it. */
    if (strstr(format, "%Z") && !strstr(string, "UTC") && !strstr(string, "GMT"))
        return false;
    if (date.tm_year == UNSET && (strcasestr(format, "%b") || strstr(format, "%m")))
        supply_year(&date);
    date.tm_year = date.tm_year == UNSET ? 70 : date.tm_year;
    int64_t offset = date.tm_gmtoff;
    int64_t seconds = timegm(&date) - offset;
    if (!rest || *rest || llabs(seconds) > TIMESTAMP_SECONDS_LIMIT * 9)
        return false;
    *time = seconds * SECOND + fraction;
    return true;
}

static bool starts_as_date(struct slice text)
{
    return text.size >= 13 && (text.data[4] == '-' || text.data[4] == '/' || text.data[2] == '/');
}

/* Mon Feb 09 17:36:20 +0000 2015 */
static bool is_as_in_tweets(struct slice text)
{
    return text.size == 30 && text.data[3] == ' ' && text.data[13] == ':';
}

bool timestamp_parse(struct timestamp_reader *reader, struct slice text, int64_t *time)
{
    if (reader->format)
        return !strcmp(reader->format, TIMESTAMP_SECONDS) ? parse_number(text, time)
               : !strcmp(reader->format, TIMESTAMP_SPREADSHEET)
                   ? parse_spreadsheet(text, time)
                   : parse_by_format(reader->format, text, time);
    if (text.size == 15 && text.data[3] == ' ')
        return parse_by_format("%b %d %T", text, time);
    if (is_as_in_tweets(text))
        return parse_by_format("%a %b %d %T %z %Y", text, time);
    /* As milliseconds this would be past the year 2600. */
    if (text.size == 14 && slice_starts_with(text, "20") &&
        parse_by_format("%Y%m%d%H%M%S", text, time))
        return true;
    return starts_as_date(text) ? parse_calendar(reader, text, time) : parse_number(text, time);
}

bool timestamp_is_date(struct slice text)
{
    return (starts_as_date(text) || is_as_in_tweets(text)) &&
           timestamp_parse(&(struct timestamp_reader){}, text, &(int64_t){});
}

bool timestamp_is_calendar(struct slice text, int64_t time)
{
    const int64_t three_years = 100000000 * SECOND;
    return time >= three_years || starts_as_date(text);
}
