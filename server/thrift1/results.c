#include "server/thrift1/results.h"

static inline void
write_cell (HbrWriter *writer, const HbrCell *cell)
{
  hbr_write_binary_field (writer, 1, 0, cell->value);
  hbr_write_field (writer, T_I64, 2, 1);
  hbr_write_i64 (writer, cell->timestamp);
  hbr_write_stop (writer);
}

static inline void
write_column_name (HbrWriter *writer, const HbrCell *cell)
{
  guint8 *at = hbr_write_length (writer, cell->family.length + 1 + cell->qualifier.length);

  at = hbr_store_slice (at, cell->family);
  *at++ = ':';
  hbr_buffer_commit (writer->buffer, hbr_store_slice (at, cell->qualifier));
}

static void
write_column_map (HbrWriter *writer, const HbrResult *result)
{
  HbrSlice cells = result->cells;
  HbrCell cell;

  hbr_write_field (writer, T_MAP, 2, 1);
  hbr_write_map_header (writer, T_STRING, T_STRUCT, result->n_cells);
  while (hbr_cells_next (&cells, &cell))
    {
      write_column_name (writer, &cell);
      write_cell (writer, &cell);
    }
}

static void
write_column_list (HbrWriter *writer, const HbrResult *result)
{
  HbrSlice cells = result->cells;
  HbrCell cell;

  hbr_write_field (writer, T_LIST, 3, 1);
  hbr_write_list_header (writer, T_STRUCT, result->n_cells);
  while (hbr_cells_next (&cells, &cell))
    {
      hbr_write_field (writer, T_STRING, 1, 0);
      write_column_name (writer, &cell);
      hbr_write_field (writer, T_STRUCT, 2, 1);
      write_cell (writer, &cell);
      hbr_write_stop (writer);
    }
}

static void
write_row (HbrWriter *writer, const HbrResult *result, gboolean sort_columns)
{
  hbr_write_binary_field (writer, 1, 0, hbr_cells_get_row (result->cells));
  (sort_columns ? write_column_list : write_column_map) (writer, result);
  hbr_write_stop (writer);
}

void
hbr_thrift1_write_page (HbrWriter *writer, const HbrResult *results, guint n_results,
                        gboolean sort_columns)
{
  hbr_write_list_header (writer, T_STRUCT, n_results);
  for (guint i = 0; i < n_results; i++)
    write_row (writer, &results[i], sort_columns);
}

void
hbr_thrift1_answer_rows (HbrCall *call, const HbrBatch *batch)
{
  HbrWriter *writer = hbr_call_begin_reply (call, T_LIST);
  guint count = hbr_batch_get_length (batch), n_found = 0;

  for (guint i = 0; i < count; i++)
    n_found += hbr_batch_get_result (batch, i)->n_cells > 0;
  hbr_write_list_header (writer, T_STRUCT, n_found);
  for (guint i = 0; i < count; i++)
    if (hbr_batch_get_result (batch, i)->n_cells > 0)
      write_row (writer, hbr_batch_get_result (batch, i), FALSE);
  hbr_call_end_reply (call);
}

void
hbr_thrift1_answer_cells (HbrCall *call, const HbrBatch *batch)
{
  HbrWriter *writer = hbr_call_begin_reply (call, T_LIST);
  const HbrResult *result = hbr_batch_get_result (batch, 0);
  HbrSlice cells = result->cells;
  HbrCell cell;

  hbr_write_list_header (writer, T_STRUCT, result->n_cells);
  while (hbr_cells_next (&cells, &cell))
    write_cell (writer, &cell);
  hbr_call_end_reply (call);
}
