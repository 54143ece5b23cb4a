#include "text/format/line_prefix.h"

#define PRIORITY "<\\d{1,3}>"
#define OLD_DATE "[A-Z][a-z]{2} +\\d\\d? (?:\\d{4} )?\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)? "
#define ISO_DATE "\\d{4}-\\d\\d-\\d\\dT[\\d:.]+(?:Z|[+-][\\d:]+)? "
#define TAG      "[\\w./-]+(?:\\[\\d+\\])?: +"

/* clang-format off */
static const char expression[] = "^(?|"
    /* syslog, by RFC 5424 */
    PRIORITY "1 (?:\\S+ ){5}(?:-|(?:\\[(?:[^\\]\\\\]|\\\\.)*\\])+) (?:\\xEF\\xBB\\xBF)?|"
    /* syslog, by RFC 3164 or as rsyslog stores it */
    PRIORITY "|"
    "(?:" OLD_DATE "|" ISO_DATE ")(?:\\S+ ){0,2}?" TAG "|"
    OLD_DATE "\\S+ (?:[a-zA-Z][\\w-]*(?:\\[\\d+\\])? )?|"
    "[\\w./-]+\\[\\d+\\]: |"
    /* CRI, and then the logs command of docker and kubectl */
    ISO_DATE "(?:stdout|stderr) [FP] |"
    ISO_DATE "(?=\\{|[^\"]*\\] \")|"
    "\\[(pod/\\S+)\\] |"
    /* docker compose, as opposed to a table with bars between its columns */
    "([a-zA-Z][\\w.-]*) +\\| (?![^\"{]* \\| )"
    ")++";
/* clang-format on */

static const char time_expression[] = "^(?:" PRIORITY "(?:1 )?)?(" OLD_DATE "|" ISO_DATE ")";

static const struct pattern *prefix, *prefix_time;

void line_prefix_prepare(bool for_many_lines)
{
    prefix = pattern_get(slice_of(expression));
    prefix_time = pattern_get(slice_of(time_expression));
    if (for_many_lines) {
        pattern_hasten(prefix);
        pattern_hasten(prefix_time);
    }
}

struct slice line_prefix_strip(struct matcher *matcher, struct slice line, struct slice *container)
{
    *container = (struct slice){};
    if (!line.size || line.data[0] == '{' || !memchr(line.data, ' ', line.size))
        return line;
    if (!prefix)
        line_prefix_prepare(false);
    if (pattern_match(prefix, matcher, line) != MATCH_YES)
        return line;
    *container = matcher_group(matcher, 1);
    return slice_after(line, matcher_group(matcher, 0).size);
}

struct slice line_prefix_time(struct matcher *matcher, struct slice line)
{
    if (!prefix_time || pattern_match(prefix_time, matcher, line) != MATCH_YES)
        return (struct slice){};
    return slice_trim(matcher_group(matcher, 1));
}
