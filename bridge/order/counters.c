#include "bridge/order/counters.h"

#include "bridge/rpc/proto.h"

/* A lead this short is waited out, which leaves nothing in the future. */
#define MAX_WAITED_LEAD_MS 2

/* A longer lead is a caller's mistake, such as microseconds. A marker there would outlast this
 * process, and hide every put made afterwards. */
#define MAX_LEAD_MS ((gint64)10 * 365 * 24 * 60 * 60 * 1000)

/* Keeping a cell ahead takes a thousand increments a second, so there are few; but cells that
 * callers dated in the future stay long. */
#define MAX_ROWS 100000
#define SWEEP_INTERVAL_MS 1000

struct HbrCounters
{
  GMutex lock;
  GHashTable *rows; /* of Row, by hash */
  gint n_rows;      /* atomic, so that most writes need not take the lock */
  gint64 sweep_at_ms;
};

typedef struct
{
  guint64 hash;
  GHashTable *columns; /* a set of Counter */
} Row;

typedef struct
{
  HbrCell column;       /* its family and qualifier, and the newest timestamp there */
  gboolean was_deleted; /* while ahead, so there may be a marker and no cell */
} Counter;

/* One write's pass over its row. */
typedef struct
{
  HbrOp *op;
  Row *row;
  gint64 now_ms;
  gint64 wait_until_ms;
  HbrEdit *markers; /* (nullable): to add to the write */
} Admission;

static guint
hash_column (gconstpointer cell)
{
  return hbr_slice_key_hash (&((const HbrCell *)cell)->qualifier);
}

static gboolean
columns_equal (gconstpointer a, gconstpointer b)
{
  return hbr_cell_same_column (a, b);
}

static void
free_row (gpointer data)
{
  g_autofree Row *row = data;

  g_hash_table_unref (row->columns);
}

HbrCounters *
hbr_counters_new (void)
{
  HbrCounters *counters = g_new0 (HbrCounters, 1);

  g_mutex_init (&counters->lock);
  counters->rows = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_row);
  return counters;
}

void
hbr_counters_free (HbrCounters *counters)
{
  g_hash_table_unref (counters->rows);
  g_mutex_clear (&counters->lock);
  g_free (counters);
}

static gboolean
is_past_counter (gpointer counter, gpointer unused, gpointer now_ms)
{
  return ((const Counter *)counter)->column.timestamp < *(const gint64 *)now_ms;
}

static gboolean
sweep_row (gpointer hash, gpointer row, gpointer now_ms)
{
  GHashTable *columns = ((Row *)row)->columns;

  g_hash_table_foreach_remove (columns, is_past_counter, now_ms);
  return g_hash_table_size (columns) == 0;
}

/* Returns: (nullable). Call with the lock held. */
static Row *
find_row (HbrCounters *counters, guint64 hash, gint64 now_ms)
{
  if (now_ms >= counters->sweep_at_ms)
    {
      counters->sweep_at_ms = now_ms + SWEEP_INTERVAL_MS;
      g_hash_table_foreach_remove (counters->rows, sweep_row, &now_ms);
      g_atomic_int_set (&counters->n_rows, (gint)g_hash_table_size (counters->rows));
    }
  return g_hash_table_lookup (counters->rows, &hash);
}

static void
raise_counter (Row *row, const HbrCell *cell, gint64 timestamp, gint64 now_ms)
{
  Counter *counter = g_hash_table_lookup (row->columns, cell);

  if (counter == NULL)
    {
      counter = g_malloc0 (sizeof *counter + cell->family.length + cell->qualifier.length);

      guint8 *family = (guint8 *)(counter + 1);
      guint8 *qualifier = hbr_store_slice (family, cell->family);
      hbr_store_slice (qualifier, cell->qualifier);
      counter->column.family = hbr_slice (family, cell->family.length);
      counter->column.qualifier = hbr_slice (qualifier, cell->qualifier.length);
      g_hash_table_add (row->columns, counter);
    }
  if (counter->column.timestamp < now_ms)
    counter->was_deleted = FALSE;
  counter->column.timestamp = MAX (counter->column.timestamp, timestamp);
}

void
hbr_counters_record (HbrCounters *counters, guint64 row_hash, HbrSlice cells)
{
  gint64 now_ms = g_get_real_time () / HBR_MS;
  HbrCell cell;

  while (hbr_cells_next (&cells, &cell))
    {
      if (cell.timestamp <= now_ms || cell.timestamp - now_ms > MAX_LEAD_MS)
        continue;

      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&counters->lock);
      Row *row = find_row (counters, row_hash, now_ms);
      if (row == NULL && g_hash_table_size (counters->rows) < MAX_ROWS)
        {
          row = g_new (Row, 1);
          *row
              = (Row){ row_hash, g_hash_table_new_full (hash_column, columns_equal, g_free, NULL) };
          g_hash_table_insert (counters->rows, &row->hash, row);
          g_atomic_int_inc (&counters->n_rows);
        }
      if (row != NULL)
        raise_counter (row, &cell, cell.timestamp, now_ms);
    }
}

/* Whether the write must be stamped to get past @counter (nullable), rather than wait or ignore it.
 */
static gboolean
is_far_ahead (Admission *admission, const Counter *counter)
{
  if (counter == NULL || counter->column.timestamp < admission->now_ms)
    return FALSE;
  if (counter->column.timestamp - admission->now_ms > MAX_WAITED_LEAD_MS)
    return TRUE;
  admission->wait_until_ms = MAX (admission->wait_until_ms, counter->column.timestamp + 1);
  return FALSE;
}

/* Returns: (nullable): the live counter that the write's condition tests. */
static const Counter *
find_tested_counter (const Admission *admission)
{
  const Pb__Condition *condition = admission->op->condition;

  if (condition == NULL)
    return NULL;

  HbrCell column = { .family = hbr_proto_slice (condition->family),
                     .qualifier = hbr_proto_slice (condition->qualifier) };
  const Counter *counter = g_hash_table_lookup (admission->row->columns, &column);
  return counter != NULL && !counter->was_deleted ? counter : NULL;
}

/* Whether @cell is a put that its own write deletes, and repeats afterwards. */
static gboolean
is_repeated_later (const HbrOp *op, const HbrCell *cell)
{
  HbrCell later;

  for (HbrCellWalk walk = { op, op->afterwards, 0 }; hbr_cell_walk_next (&walk, &later);)
    if (hbr_cell_same_column (&later, cell))
      return TRUE;
  return FALSE;
}

static void
admit_value (Admission *admission, const HbrCell *cell)
{
  HbrOp *op = admission->op;
  const Counter *counter = g_hash_table_lookup (admission->row->columns, cell);
  const Counter *tested = find_tested_counter (admission);

  /* HBase itself stamps an increment past the cell that it reads, and a conditional put like the
   * cell that it tests; that cell's lead then spreads to the put's other columns. */
  gboolean server_knows
      = counter != NULL && !counter->was_deleted && (op->counts || counter == tested);
  if (!server_knows && is_far_ahead (admission, counter) && !is_repeated_later (op, cell))
    {
      hbr_cells_restamp (&op->batch->cells, cell, counter->column.timestamp + 1);
      if (!op->counts) /* whose reply will tell */
        raise_counter (admission->row, cell, counter->column.timestamp + 1, admission->now_ms);
    }
  else if (tested != NULL)
    raise_counter (admission->row, cell, tested->column.timestamp, admission->now_ms);
}

/* The delete keeps its own markers and gains one for the counter's column. Dating the whole of it
 * in the future would hide later writes to the counter's neighbours. */
static void
reach_counter (Admission *admission, const HbrEdit *edit, Counter *counter)
{
  HbrOp *op = admission->op;

  if (!is_far_ahead (admission, counter))
    return;

  HbrCell marker = counter->column;
  marker.row = op->row;
  marker.type = HBR_CELL_DELETE_COLUMN;
  if (admission->markers == NULL)
    admission->markers = hbr_edit_new_like (op->batch, edit, HBR_MUTATION_DELETE);
  hbr_edit_copy_cell (op->batch, admission->markers, &marker);
  counter->was_deleted = TRUE;
}

/* @family is absent for the whole row. */
static void
reach_counters (Admission *admission, const HbrEdit *edit, HbrSlice family)
{
  g_auto (HbrBuffer) name = { 0 }; /* adding markers moves the batch's cells */
  GHashTableIter iterator;
  gpointer counter;

  hbr_buffer_assign (&name, family);
  g_hash_table_iter_init (&iterator, admission->row->columns);
  while (g_hash_table_iter_next (&iterator, &counter, NULL))
    if (family.length == 0
        || hbr_slice_equal (((Counter *)counter)->column.family, hbr_buffer_view (&name)))
      reach_counter (admission, edit, counter);
}

static void
admit_cells (Admission *admission)
{
  HbrOp *op = admission->op;
  HbrCell cell;

  for (const HbrEdit *edit = op->edits; edit != NULL; edit = edit->next)
    if (edit->cells_length == 0 && edit->proto->timestamp == (guint64)HBR_LATEST)
      reach_counters (admission, edit, HBR_NO_SLICE);

  for (HbrCellWalk walk = hbr_op_walk_cells (op); hbr_cell_walk_next (&walk, &cell);)
    if (cell.timestamp != HBR_LATEST)
      continue;
    else if (cell.type == HBR_CELL_PUT)
      admit_value (admission, &cell);
    else if (cell.type == HBR_CELL_DELETE_FAMILY)
      reach_counters (admission, walk.edit, cell.family);
    else if (cell.type == HBR_CELL_DELETE_COLUMN)
      reach_counter (admission, walk.edit, g_hash_table_lookup (admission->row->columns, &cell));

  if (admission->markers != NULL)
    hbr_op_add_edit (op, admission->markers);
}

gint64
hbr_counters_admit (HbrCounters *counters, HbrOp *op)
{
  if (g_atomic_int_get (&counters->n_rows) == 0 || op->passed_counters)
    return 0;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&counters->lock);
  gint64 real_us = g_get_real_time ();
  Admission admission = { .op = op, .now_ms = real_us / HBR_MS };

  admission.row = find_row (counters, op->row_hash, admission.now_ms);
  if (admission.row == NULL)
    return 0;
  admit_cells (&admission);
  op->passed_counters = TRUE;
  if (admission.wait_until_ms == 0)
    return 0;
  return g_get_monotonic_time () + admission.wait_until_ms * HBR_MS - real_us;
}
