/* A series as SVG that stretches to the page's width, with text that keeps its size. */
#pragma once

#include "../run/series.h"

enum chart_kind { CHART_HIGHEST, CHART_ROWS };

void chart_write(struct buffer *out, const struct series *series, enum chart_kind kind,
                 bool has_dates);
