#include "report.h"

void report_write(struct buffer *out, int format, const struct report *report, bool heading)
{
    if (format == FORMAT_PROM) {
        if (!heading)
            prom_write(out, report);
        return;
    }
    struct table table = {(enum table_style)format, out};
    if (heading && !table_begin_heading(&table))
        return;
    struct report blank = {report->pacing, report->query, .findings = &(struct findings){},
                           &(struct results_reader){}, report->shows_changes};
    (format == TABLE_ALIGNED ? aligned_write : rows_write)(&table, heading ? &blank : report);
}
