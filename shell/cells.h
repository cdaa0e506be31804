/* Prints the cells that get and scan find: a heading, any number of rows, and their count. */
#pragma once

#include "shell/columns.h"

typedef struct
{
  gboolean shows_rows;
  const GArray *columns;
  const HbrFormatter *formatter; /* for the columns that name none */
  gint64 max_length;

  guint64 rows;
  guint64 future_cells;
  gboolean stale;
} HbrCellTable;

/* Takes FORMATTER and MAXLENGTH from @arguments, and borrows @columns. The heading waits for the
 * first row, so that a missing table gives an error and nothing else. */
HbrCellTable hbr_cell_table_begin (gboolean shows_rows, const HbrValue *arguments,
                                   const GArray *columns);

/* Prints the cells of @result. Fails at one that its formatter cannot read. */
gboolean hbr_cell_table_add (HbrCellTable *table, const Thrift2TResult *result, GError **error);

/* Prints the count of rows, and any warnings about them. */
void hbr_cell_table_end (const HbrCellTable *table);

/* Whether @timestamp is later than a difference between clocks could explain. */
gboolean hbr_is_in_the_future (gint64 timestamp);
