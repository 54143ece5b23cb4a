#include "columns.h"

#include "base/io/escape.h"

const struct table_column column_specs[COLUMN_COUNT] = {
    {"updates", .width = 11},  {"pairs", .width = 7},         {"seconds", .width = 8},
    {"at_most", .width = 8},   {"servers", .width = 7},       {"noise", .width = 6},
    {"unsure", .width = 6},    {"late", .width = 5},          {"skipped", .width = 7},
    {"missing", CELL_TEXT, 7}, {"time", CELL_TEXT, 20},       {"p50", .width = 7},
    {"p90", .width = 7},       {"p99", .width = 8},           {"max", .width = 9},
    {"reached", .width = 7},   {"reach_unsure", .width = 12}, {"left_out"},
};

bool column_is_shown(const struct report *report, enum column column)
{
    if (column == COLUMN_MISSING)
        return report->pacing->merged;
    if (column == COLUMN_TIME)
        return report->pacing->clock == STREAM_CALENDAR;
    if (column == COLUMN_REACHED || column == COLUMN_REACH_UNSURE)
        return report->query->reach;
    return column < COLUMN_P50 || column == COLUMN_LEFT_OUT || report->query->list;
}

/* Escaped afresh, since the line may come from anywhere. */
static void add_names(struct buffer *out, struct slice words)
{
    char *plain = memory_resize(nullptr, words.size, 1);
    while (words.size) {
        escape_word(out, escape_undo_word(slice_cut(&words, ','), plain));
        buffer_add_string(out, words.size ? " " : "");
    }
    memory_free(plain);
}

bool column_write(struct buffer *out, const struct report *report, enum column column)
{
    const struct findings *findings = report->findings;
    bool counted = pair_query_has_threshold(report->query);
    if ((!counted && (column == COLUMN_PAIRS || column == COLUMN_AT_MOST)) ||
        (column == COLUMN_UNSURE && findings->unsure == UNSURE_UNKNOWN) ||
        (column == COLUMN_MISSING && !report->line.missing.size))
        return false;
    switch (column) {
    case COLUMN_UPDATES: buffer_add_count(out, report->line.slide.updates); break;
    case COLUMN_PAIRS: buffer_add_count(out, findings->pairs); break;
    case COLUMN_SECONDS: buffer_add_seconds(out, report->elapsed); break;
    case COLUMN_AT_MOST: buffer_add_count(out, findings->at_most); break;
    case COLUMN_SERVERS: buffer_add_count(out, findings->servers); break;
    case COLUMN_NOISE: buffer_add_count(out, (uint64_t)findings->noise); break;
    case COLUMN_UNSURE: buffer_add_count(out, findings->unsure); break;
    case COLUMN_LEFT_OUT: buffer_add_count(out, report->line.slide.left_out); break;
    case COLUMN_REACHED: buffer_add_count(out, findings->reached); break;
    case COLUMN_REACH_UNSURE: buffer_add_count(out, findings->reach_unsure); break;
    case COLUMN_LATE: buffer_add_count(out, report->line.slide.late); break;
    case COLUMN_SKIPPED: buffer_add_count(out, report->line.skipped); break;
    case COLUMN_MISSING: add_names(out, report->line.missing); break;
    case COLUMN_TIME: buffer_add_date(out, report->line.slide.time); break;
    default: buffer_add_count(out, findings->quantiles[column - COLUMN_P50]);
    }
    return true;
}
