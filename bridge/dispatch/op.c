#include "bridge/dispatch/op.h"

#include "bridge/model/table.h"

/* Well past what a batch's error would list, so later items need no words of their own. */
#define MAX_ERROR_BYTES ((gsize)4 * 1024 * 1024)

static void
release_error (HbrBatch *batch, GError *error)
{
  if (error == NULL || --hbr_error_get_details (error)->n_sharers > 0)
    return;
  batch->error_bytes -= strlen (error->message);
  g_error_free (error);
}

void
hbr_op_set_error (HbrOp *op, const GError *error)
{
  HbrBatch *batch = op->batch;
  const GError *last = batch->last_error;

  if (error != NULL && error != last
      && (last == NULL || last->code != error->code
          || !g_str_equal (hbr_error_get_details (last)->class_name,
                           hbr_error_get_details (error)->class_name)
          || (batch->error_bytes <= MAX_ERROR_BYTES
              && !g_str_equal (last->message, error->message))))
    {
      release_error (batch, batch->last_error);
      batch->last_error = g_error_copy (error);
      batch->error_bytes += strlen (error->message);
      hbr_error_get_details (batch->last_error)->n_sharers = 1;
    }
  if (error != NULL)
    hbr_error_get_details (batch->last_error)->n_sharers++;
  release_error (batch, op->error);
  op->error = error != NULL ? batch->last_error : NULL;
}

void
hbr_batch_clear_errors (HbrBatch *batch)
{
  for (guint i = 0; batch->last_error != NULL && i < batch->n_ops; i++)
    release_error (batch, batch->ops[i]->error);
  release_error (batch, g_steal_pointer (&batch->last_error));
}

gsize
hbr_batch_count_bytes (const HbrBatch *batch)
{
  return batch->arena.total_bytes + batch->cells.capacity + batch->reserved_bytes;
}

HbrFootprint
hbr_ops_get_footprint (const HbrOp *ops)
{
  HbrFootprint all = { 0 };

  for (; ops != NULL; ops = ops->next)
    {
      all.values |= ops->footprint.values;
      all.deletes |= ops->footprint.deletes;
      all.unstamped |= ops->footprint.unstamped;
    }
  return all;
}

gboolean
hbr_op_may_merge (const HbrOp *op)
{
  char **unmerged = op->batch->session->options->unmerged_tables;
  HbrSlice name;

  for (; unmerged != NULL && *unmerged != NULL; unmerged++)
    if (hbr_table_name_parse (hbr_slice_from_text (*unmerged), &name, NULL)
        && hbr_slice_equal (name, op->table))
      return FALSE;
  return op->size <= HBR_MAX_MERGED_BYTES;
}

gboolean
hbr_cell_iterator_next (HbrCellIterator *iterator, HbrCell *cell)
{
  for (; iterator->edit != NULL; iterator->edit = iterator->edit->next, iterator->offset = 0)
    {
      HbrSlice rest = hbr_slice_skip (hbr_edit_get_cells (iterator->edit), iterator->offset);

      if (hbr_cells_next (&rest, cell))
        {
          iterator->offset = iterator->edit->cells_length - rest.length;
          return TRUE;
        }
    }
  return FALSE;
}

void
hbr_op_add_edit (HbrOp *op, HbrEdit *edit)
{
  if (op->n_edits++ == 0)
    op->edits = edit;
  else
    op->last_edit->next = edit;
  op->last_edit = edit;
}
