/* The bridge's results as TResult. */
#pragma once

#include "bridge/bridge.h"
#include "server/wire/writer.h"

/* Without cells, @result has a row only if it `exists`, and that is @row. */
void hbr_thrift2_write_result (HbrWriter *writer, const HbrResult *result, HbrSlice row);

/* An HbrPageWriter. */
void hbr_thrift2_write_page (HbrWriter *writer, const HbrResult *results, guint n_results,
                             gboolean sort_columns);
