/* cms-sample: keeps a uniform sample of a stream, and prints it or its commonest tags. */
#include "base/io/interrupt.h"
#include "base/io/output.h"
#include "base/program.h"
#include "posts.h"
#include "rows.h"
#include "text/format/layout.h"
#include "text/read/asked_fields.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <sys/random.h>

static struct post_settings settings = {{READ_KEYS}, .report.top = 3};
static uint64_t size = 100, seed = SEED_UNSET;
static const char *tags_field;
static int format;

static const struct option_spec options[] = {
    {"size", "K", "how many records to keep (100)", OPTION_COUNT, &size, 1, 1e10, 'n'},
    {"seed", "N", "repeat a run exactly (a new one each time)", OPTION_COUNT, &seed, 0, 1e19},
    {"by", "FIELD", "keep that many for each value of this field; it may be repeated", OPTION_TEXTS,
     &settings.reading.groups},
    {"each", "PATH", "the records are at this path inside each line of JSON", OPTION_TEXT,
     &settings.each},
    {"tags", "FIELD", "sample the posts that have tags here, and report the commonest", OPTION_TEXT,
     &tags_field},
    {"hashtags", nullptr, "the same, with the #words of the line or of --key as tags", OPTION_FLAG,
     &settings.hashtags},
    {"key", "FIELD", "where the text for --hashtags is; it may be repeated", OPTION_TEXTS,
     &settings.reading.keys},
    {"ignore-case", nullptr, "take tags in lower case", OPTION_FLAG, &settings.fold_case,
     .letter = 'i'},
    {"top", "N", "report the tags with the N highest counts (3)", OPTION_COUNT,
     &settings.report.top, 1, 1e18},
    {"every", "DURATION", "report this often, as well as at the end", OPTION_DURATION,
     &settings.every, 0.001, 1e10},
    {"every-record", nullptr, "report after each tagged post", OPTION_FLAG, &settings.every_record},
    READ_AND_WRITING_OPTIONS(settings.reading, format, "text|" TABLE_STYLES),
    READ_TIME_OPTIONS(settings.reading),
    {"rate", "R", "take record i to come at the time i/R", OPTION_REAL, &settings.rate, 1e-3, 1e12},
    {},
};

static const struct command command = {
    "cms-sample",
    "[OPTION...] [FILE...]",
    "Keeps a uniform sample of a stream of any length, and prints it or its commonest tags.",
    "cms-sample -n 1000 --each 'data[]' --tags 'entities.hashtags[].tag' pages.jsonl",
    options,
    .most_operands = INT_MAX,
};

static void settle_settings(void)
{
    const char **fields = settings.reading.fields;
    asked_fields_settle(&settings.reading);
    int style = read_share_format(&settings.reading, format, TABLE_JSON + 1, 0);
    settings.report.as_text = !style;
    settings.report.table.style = (enum table_style)style;
    settings.tagged = tags_field || settings.hashtags;
    if (!settings.tagged && (settings.every || settings.every_record || settings.fold_case))
        program_misuse("--every, --every-record and --ignore-case need --tags or --hashtags");
    if (fields[ROLE_CLIENT] && (tags_field || !settings.hashtags))
        program_misuse("--key goes with --hashtags, in place of --tags");
    if (!settings.every && (settings.rate > 0 || read_wants_time(&settings.reading)))
        program_misuse("--time and --rate need --every");
    if (settings.reading.groups.count && (settings.tagged || settings.each))
        program_misuse("--by samples rows, so it cannot go with --tags, --hashtags or --each");
    if (strstr(fields[ROLE_SERVER] ? fields[ROLE_SERVER] : "", "[]"))
        program_misuse("a row is in one group, so --by cannot take every element of an array");
    if (settings.each && (settings.reading.where.count || settings.reading.log_format ||
                          settings.reading.expression || read_chooses_by_time(&settings.reading)))
        program_misuse("--each takes whole pages, so it cannot go with options that choose rows");
    if (settings.reading.client_prefix)
        program_misuse("rows are sampled as they stand, so --client-prefix has no use here");
    fields[ROLE_CLIENT] = tags_field ? tags_field : fields[ROLE_CLIENT];
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (!fields[role] && (role == ROLE_TIME || !settings.tagged || settings.each))
            fields[role] = FIELD_NONE;
    if (seed == SEED_UNSET && getrandom(&seed, sizeof seed, 0) < 0)
        program_fail("cannot draw a seed: %s", strerror(errno));
    if ((settings.hashtags || settings.fold_case) && !setlocale(LC_CTYPE, "C.UTF-8"))
        program_fail("--hashtags and --ignore-case need the C.UTF-8 locale");
}

int main(int argc, char **argv)
{
    static struct sample sample;
    char **files = options_parse(&command, argc, argv);
    settle_settings();
    interrupt_allow();
    memory_set_budget(0, "lower -n");
    sample.reservoir = reservoir_create(size, seed);
    if (settings.tagged)
        trends_start(&settings.report);
    if (settings.tagged || settings.each)
        program_check(posts_sample(&sample, &settings, files));
    else
        program_check(rows_sample(&sample, &settings.reading, files));
    if (!settings.tagged)
        sample_print(&sample);
    return output_close();
}
