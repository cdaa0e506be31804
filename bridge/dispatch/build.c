#include "bridge/dispatch/op.h"

#include "bridge/client.h"
#include "bridge/locate/replica.h"
#include "bridge/model/encode.h"
#include "bridge/model/table.h"
#include "bridge/rpc/exception.h"
#include "bridge/rpc/proto.h"
#include "common/report/log.h"

/* A request over HBase's 256 MiB would end the connection, and with it other callers' calls. */
#define MAX_WRITE_BYTES ((gsize)180 * 1024 * 1024)

/* About what protobuf adds to a value. */
#define FIELD_BYTES 8

#define DAY_MS ((gint64)24 * 60 * 60 * 1000)

HbrBatch *
hbr_batch_new (HbrClient *client, const char *user, HbrBatchShape shape)
{
  HbrArena arena = { 0 };
  HbrBatch *batch = hbr_arena_new (&arena, HbrBatch, 1);

  *batch = (HbrBatch){ .client = client, .user = user, .shape = shape, .arena = arena };
  return batch;
}

void
hbr_batch_free (HbrBatch *batch)
{
  g_auto (HbrArena) arena = batch->arena;

  for (guint i = 0; i < batch->n_ops; i++)
    g_clear_error (&batch->ops[i]->error);
  g_clear_error (&batch->refusal);
  hbr_buffer_clear (&batch->cells);
}

void
hbr_batch_expect_bytes (HbrBatch *batch, gsize bytes)
{
  hbr_buffer_reserve (&batch->cells, bytes);
}

gboolean
hbr_client_check_batch_size (const HbrClient *client, gsize n_items, GError **error)
{
  gint64 max_items = client->options->max_batch_items;

  return n_items <= (gsize)max_items
         || hbr_error_set_invalid (error,
                                   "a list of %zu items is past the limit of %" G_GINT64_FORMAT
                                   " (--max-batch-items); nothing was applied",
                                   n_items, max_items);
}

static HbrOp *
get_current_op (const HbrBatch *batch)
{
  return batch->ops[batch->n_ops - 1];
}

void
hbr_batch_refuse (HbrBatch *batch, GError *error)
{
  if (batch->refusal != NULL)
    {
      g_error_free (error);
      return;
    }
  if (batch->n_ops > 0)
    hbr_error_add_context (error, get_current_op (batch)->table, get_current_op (batch)->row);
  if (batch->shape == HBR_BATCH_LIST && batch->n_ops > 0)
    {
      g_autofree char *cause = error->message;

      error->message = g_strdup_printf ("%s, in item %u; nothing was %s", cause, batch->n_items - 1,
                                        batch->reads ? "read" : "applied");
    }
  batch->refusal = error;
}

static HbrOp *
add_op (HbrBatch *batch, HbrSlice table, HbrSlice row)
{
  HbrOp *op = hbr_arena_new (&batch->arena, HbrOp, 1);

  /* The array doubles whenever its length is a power of two. */
  if ((batch->n_ops & (batch->n_ops - 1)) == 0)
    {
      HbrOp **ops = hbr_arena_new (&batch->arena, HbrOp *, MAX ((gsize)batch->n_ops * 2, 1));

      for (guint i = 0; i < batch->n_ops; i++)
        ops[i] = batch->ops[i];
      batch->ops = ops;
    }
  *op = (HbrOp){ .batch = batch,
                 .item = batch->n_items - 1,
                 .table = table,
                 .row = row.data != NULL ? row : HBR_LITERAL (""),
                 .size = row.length,
                 .repeatable = TRUE };
  batch->ops[batch->n_ops++] = op;
  return op;
}

static gboolean
check_write (const HbrOp *op, GError **error)
{
  static const char *const names[] = { [HBR_MUTATION_APPEND] = "append",
                                       [HBR_MUTATION_INCREMENT] = "increment",
                                       [HBR_MUTATION_PUT] = "put" };

  for (const HbrEdit *edit = op->edits; edit != NULL; edit = edit->next)
    if (edit->cells_length == 0 && hbr_edit_get_kind (edit) != HBR_MUTATION_DELETE)
      return hbr_error_set_invalid (error, "the %s has no cells", names[hbr_edit_get_kind (edit)]);
  return TRUE;
}

void
hbr_batch_end_building (HbrBatch *batch)
{
  GError *error = NULL;

  if (batch->refusal == NULL && batch->n_ops > 0 && !check_write (get_current_op (batch), &error))
    hbr_batch_refuse (batch, error);
}

static gboolean
check_item (HbrBatch *batch, HbrOp *op, GError **error)
{
  if (batch->table.data == NULL || !hbr_slice_equal (op->table, batch->table_text))
    {
      if (!hbr_table_name_parse (op->table, &batch->table, error))
        return FALSE;
      batch->table_text = op->table;
    }
  op->table = batch->table;
  return hbr_row_check (op->row, error)
         && hbr_client_check_room (batch->client, batch->arena.total_bytes, error);
}

/* Returns: (nullable): NULL if the batch is refused. */
static HbrOp *
add_item (HbrBatch *batch, HbrSlice table, HbrSlice row)
{
  GError *error = NULL;

  hbr_batch_end_building (batch);
  if (batch->refusal != NULL)
    return NULL;
  batch->n_items++;

  HbrOp *op = add_op (batch, table, row);
  if (check_item (batch, op, &error))
    return op;
  hbr_batch_refuse (batch, error);
  return NULL;
}

static gsize
measure_attributes (HbrAttributes attributes)
{
  gsize size = 0;

  /* A name's bytes may each be written as four. */
  for (gsize i = 0; i < attributes.count; i++)
    size += FIELD_BYTES + 4 * attributes.items[i].name.length + attributes.items[i].value.length;
  return size;
}

static gsize
measure_query (const HbrQuery *query)
{
  gsize size = query->filter_text.length + query->filter_bytes.length;

  for (gsize i = 0; i < query->n_columns; i++)
    size += FIELD_BYTES + query->columns[i].qualifier.length;
  for (gsize i = 0; i < query->n_labels; i++)
    size += FIELD_BYTES + query->labels[i].length;
  return size + measure_attributes (query->attributes);
}

void
hbr_batch_add_get (HbrBatch *batch, HbrSlice table, const HbrGet *get)
{
  GError *error = NULL;

  batch->reads = TRUE;

  HbrOp *op = add_item (batch, table, get->row);
  if (op == NULL)
    return;
  op->get = hbr_encode_get (&batch->arena, get, &error);
  op->replica = hbr_replica_for_query (&get->query);
  op->size += measure_query (&get->query);
  if (op->get == NULL)
    hbr_batch_refuse (batch, error);
}

void
hbr_batch_add_write (HbrBatch *batch, HbrSlice table, HbrSlice row)
{
  HbrOp *op = add_item (batch, table, row);

  if (op != NULL)
    op->row_hash
        = hbr_slice_hash (row, hbr_slice_hash (op->table, batch->client->cluster->hash_seed));
}

void
hbr_batch_continue_write (HbrBatch *batch)
{
  hbr_batch_end_building (batch);
  if (batch->refusal == NULL)
    {
      const HbrOp *previous = get_current_op (batch);

      add_op (batch, previous->table, previous->row)->row_hash = previous->row_hash;
    }
}

void
hbr_batch_set_condition (HbrBatch *batch, const HbrCondition *condition)
{
  GError *error = NULL;

  if (batch->refusal != NULL)
    return;

  HbrOp *op = get_current_op (batch);
  op->repeatable = FALSE;
  op->condition = hbr_encode_condition (&batch->arena, op->row, condition, &error);
  if (op->condition == NULL)
    hbr_batch_refuse (batch, error);
}

void
hbr_batch_check_row (HbrBatch *batch, HbrSlice row)
{
  if (batch->refusal != NULL || hbr_slice_equal (row, get_current_op (batch)->row))
    return;

  g_autofree char *shown = hbr_slice_describe (row);
  hbr_batch_refuse (batch, g_error_new (HBR_ERROR, HBR_ERROR_INVALID,
                                        "DoNotRetryIOException: a mutation is for row '%s', which "
                                        "does not match the call's",
                                        shown));
}

void
hbr_batch_add_mutation (HbrBatch *batch, const HbrMutation *mutation)
{
  GError *error = NULL;

  hbr_batch_check_row (batch, mutation->row);
  if (batch->refusal != NULL)
    return;

  HbrOp *op = get_current_op (batch);
  HbrEdit *edit = hbr_arena_new (&batch->arena, HbrEdit, 1);
  *edit = (HbrEdit){ .cells_offset = batch->cells.length };
  edit->proto = hbr_encode_mutation (&batch->arena, mutation, &error);
  if (edit->proto == NULL)
    {
      hbr_batch_refuse (batch, error);
      return;
    }
  edit->proto->row = hbr_proto_bytes (op->row);
  hbr_op_add_edit (op, edit);
  op->size += measure_attributes (mutation->attributes) + mutation->visibility.length;
  if (mutation->kind == HBR_MUTATION_INCREMENT || mutation->kind == HBR_MUTATION_APPEND)
    {
      op->counts = TRUE;
      op->repeatable = FALSE;
    }
}

static void
warn_if_far_future (HbrBatch *batch, gint64 timestamp)
{
  static HbrLogLimit limit;

  if (timestamp == HBR_LATEST || timestamp <= batch->far_future_ms)
    return;
  batch->far_future_ms = g_get_real_time () / HBR_MS + DAY_MS;
  if (timestamp <= batch->far_future_ms)
    return;

  const HbrOp *op = get_current_op (batch);
  g_autofree char *table = hbr_slice_describe (op->table);
  g_autofree char *row = hbr_slice_describe (op->row);
  hbr_log_limited (&limit, HBR_LOG_WARNING,
                   "the timestamp %" G_GINT64_FORMAT
                   " (table '%s', row '%s') is more than a day in "
                   "the future and will hide later writes; HBase counts milliseconds, not "
                   "microseconds",
                   timestamp, table, row);
  batch->far_future_ms = HBR_LATEST;
}

static gboolean
check_cell (const HbrBatch *batch, const HbrCell *cell, gsize size, GError **error)
{
  gint64 max_bytes = batch->client->options->max_cell_bytes;
  gsize room = MIN (batch->cells.capacity, (gsize)batch->client->options->max_call_bytes);

  /* HBase leaves the cell's own length out of the count. */
  if (max_bytes > 0 && size - 4 > (gsize)max_bytes)
    return hbr_error_set_invalid (error,
                                  "a cell is too large: %zu bytes, and the limit is "
                                  "%" G_GINT64_FORMAT " (--max-cell-bytes)",
                                  size - 4, max_bytes);
  if (get_current_op (batch)->size + size > MAX_WRITE_BYTES)
    return hbr_error_set_invalid (error,
                                  "the write is too large: one row's may have %zu bytes, counting "
                                  "the row key once for each cell",
                                  MAX_WRITE_BYTES);
  if (cell->type == HBR_CELL_DELETE_FAMILY_VERSION && cell->timestamp == HBR_LATEST)
    return hbr_error_set_invalid (error, "deleting one version of a family needs its timestamp");
  return (cell->family.length - 1 < HBR_MAX_FAMILY_BYTES || hbr_family_check (cell->family, error))
         && (cell->timestamp >= 0 || hbr_timestamp_check (cell->timestamp, error))
         && (batch->cells.length + size <= room
             || hbr_client_check_room (batch->client, batch->cells.length + size, error));
}

static void
add_to_footprint (HbrOp *op, const HbrCell *cell)
{
  guint64 bit = (guint64)1 << (hbr_slice_hash (cell->qualifier, cell->family.data[0]) % 64);
  HbrFootprint *footprint = &op->footprint;

  if (cell->type != HBR_CELL_PUT)
    {
      footprint->deletes |= hbr_cell_type_spans_family (cell->type) ? G_MAXUINT64 : bit;
      return;
    }
  footprint->values |= bit;
  if (cell->timestamp == HBR_LATEST)
    {
      footprint->unstamped |= bit;
      footprint->unstamped_puts |= op->counts ? 0 : bit;
    }
}

static void
add_cell (HbrBatch *batch, HbrColumn column, gint64 timestamp, HbrCellType type, HbrSlice value)
{
  GError *error = NULL;

  if (batch->refusal != NULL)
    return;

  HbrOp *op = get_current_op (batch);
  HbrCell cell = { op->row, column.family, column.qualifier, value, timestamp, type };
  gsize size = HBR_CELL_OVERHEAD_BYTES + op->row.length + column.family.length
               + column.qualifier.length + value.length;
  if (!check_cell (batch, &cell, size, &error))
    {
      hbr_batch_refuse (batch, error);
      return;
    }
  warn_if_far_future (batch, timestamp);
  hbr_cells_append (&batch->cells, &cell);
  op->last_edit->cells_length += size;
  op->last_edit->proto->associated_cell_count++;
  op->size += size;
  add_to_footprint (op, &cell);

  /* Again, it would take the next version too. */
  if (type == HBR_CELL_DELETE_VERSION && timestamp == HBR_LATEST)
    op->repeatable = FALSE;
}

void
hbr_batch_add_value (HbrBatch *batch, HbrColumn column, gint64 timestamp, HbrSlice value)
{
  add_cell (batch, column, timestamp, HBR_CELL_PUT, value);
}

void
hbr_batch_add_amount (HbrBatch *batch, HbrColumn column, gint64 amount)
{
  guint8 value[8];

  hbr_store_u64 (value, (guint64)amount);
  add_cell (batch, column, HBR_LATEST, HBR_CELL_PUT, hbr_slice (value, sizeof value));
}

void
hbr_batch_add_marker (HbrBatch *batch, HbrColumn column, gint64 timestamp, HbrCellType type)
{
  if (hbr_cell_type_spans_family (type))
    column.qualifier = HBR_NO_SLICE;
  else if (column.qualifier.data == NULL)
    type = HBR_CELL_DELETE_FAMILY;
  add_cell (batch, column, timestamp, type, HBR_NO_SLICE);
}

void
hbr_batch_delete_row (HbrBatch *batch, gint64 timestamp)
{
  GError *error = NULL;

  if (batch->refusal != NULL)
    return;
  if (!hbr_timestamp_check (timestamp, &error))
    {
      hbr_batch_refuse (batch, error);
      return;
    }

  HbrOp *op = get_current_op (batch);
  warn_if_far_future (batch, timestamp);
  HBR_PROTO_SET (op->last_edit->proto, timestamp, (guint64)timestamp);
  op->footprint.deletes = G_MAXUINT64;
}

static gpointer
name_column (const HbrCell *cell, gboolean whole_family)
{
  guint64 family = hbr_slice_hash (cell->family, 0);

  return GSIZE_TO_POINTER (whole_family ? family : hbr_slice_hash (cell->qualifier, family));
}

void
hbr_batch_keep_puts (HbrBatch *batch)
{
  if (batch->refusal != NULL)
    return;

  HbrOp *op = get_current_op (batch);
  if ((op->footprint.deletes & op->footprint.unstamped_puts) == 0)
    return;

  g_autoptr (GHashTable) deleted = g_hash_table_new (NULL, NULL);
  HbrCell cell;
  for (HbrCellWalk walk = hbr_op_walk_cells (op); hbr_cell_walk_next (&walk, &cell);)
    if (cell.type != HBR_CELL_PUT)
      g_hash_table_add (deleted, name_column (&cell, hbr_cell_type_spans_family (cell.type)));
    else if (cell.timestamp == HBR_LATEST
             && (g_hash_table_contains (deleted, name_column (&cell, TRUE))
                 || g_hash_table_contains (deleted, name_column (&cell, FALSE))))
      {
        if (op->afterwards == NULL)
          op->afterwards = hbr_edit_new_like (batch, walk.edit, HBR_MUTATION_PUT);
        hbr_edit_copy_cell (batch, op->afterwards, &cell);
      }
}

guint
hbr_batch_get_length (const HbrBatch *batch)
{
  return batch->n_ops;
}

const HbrResult *
hbr_batch_get_result (const HbrBatch *batch, guint index)
{
  return &batch->ops[index]->result;
}

HbrSlice
hbr_batch_get_row (const HbrBatch *batch, guint index)
{
  return batch->ops[index]->row;
}
