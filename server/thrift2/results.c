#include "server/thrift2/results.h"

static inline void
write_cell (HbrWriter *writer, const HbrCell *cell)
{
  hbr_write_binary_field (writer, 1, 0, cell->family);
  hbr_write_binary_field (writer, 2, 1, cell->qualifier);
  hbr_write_binary_field (writer, 3, 2, cell->value);
  hbr_write_field (writer, T_I64, 4, 3);
  hbr_write_i64 (writer, cell->timestamp);
  hbr_write_field (writer, T_BYTE, 6, 4);
  hbr_write_byte (writer, (guint8)cell->type);
  hbr_write_stop (writer);
}

void
hbr_thrift2_write_result (HbrWriter *writer, const HbrResult *result, HbrSlice row)
{
  gboolean has_row = result->n_cells > 0 || result->exists;
  HbrSlice cells = result->cells;
  HbrCell cell;

  if (has_row)
    hbr_write_binary_field (writer, 1, 0, result->n_cells > 0 ? hbr_cells_get_row (cells) : row);
  hbr_write_field (writer, T_LIST, 2, has_row ? 1 : 0);
  hbr_write_list_header (writer, T_STRUCT, result->n_cells);
  while (hbr_cells_next (&cells, &cell))
    write_cell (writer, &cell);
  hbr_write_bool_field (writer, 3, 2, result->stale);
  hbr_write_bool_field (writer, 4, 3, result->partial);
  hbr_write_stop (writer);
}

void
hbr_thrift2_write_page (HbrWriter *writer, const HbrResult *results, guint n_results,
                        gboolean sort_columns)
{
  hbr_write_list_header (writer, T_STRUCT, n_results);
  for (guint i = 0; i < n_results; i++)
    hbr_thrift2_write_result (writer, &results[i], HBR_NO_SLICE);
}
