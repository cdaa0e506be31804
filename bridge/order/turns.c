#include "bridge/order/turns.h"

#include "bridge/client.h"

typedef enum
{
  KIND_BLIND,     /* puts and deletes: any order of them is one that could have happened */
  KIND_READING,   /* increments, appends and conditional puts, which HBase's row lock orders */
  KIND_EXCLUSIVE, /* a conditional delete, which is both */
} Kind;

struct HbrTurns
{
  GMutex lock;
  GHashTable *rows; /* of Row, by hash, while they have writes in flight */
};

typedef struct
{
  guint64 hash;
  Kind kind;
  guint n_in_turn;
  GQueue waiting; /* of Waiter */
} Row;

typedef struct
{
  Kind kind;
  HbrBatch *batch;
  HbrFunc on_turn;
} Waiter;

HbrTurns *
hbr_turns_new (void)
{
  HbrTurns *turns = g_new (HbrTurns, 1);

  g_mutex_init (&turns->lock);
  turns->rows = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, g_free);
  return turns;
}

void
hbr_turns_free (HbrTurns *turns)
{
  g_hash_table_unref (turns->rows);
  g_mutex_clear (&turns->lock);
  g_free (turns);
}

static Kind
get_kind (const HbrOp *op)
{
  if (op->condition != NULL && op->footprint.deletes != 0)
    return KIND_EXCLUSIVE;
  return op->condition != NULL || op->counts ? KIND_READING : KIND_BLIND;
}

static gboolean
try_to_join (Row *row, Kind kind)
{
  if (row->n_in_turn > 0 && (kind != row->kind || kind == KIND_EXCLUSIVE))
    return FALSE;
  row->kind = kind;
  row->n_in_turn++;
  return TRUE;
}

gboolean
hbr_turns_enter (HbrOp *op, HbrFunc on_turn)
{
  HbrTurns *turns = op->batch->client->cluster->turns;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&turns->lock);
  Row *row = g_hash_table_lookup (turns->rows, &op->row_hash);

  if (row == NULL)
    {
      row = g_new (Row, 1);
      *row = (Row){ .hash = op->row_hash };
      g_hash_table_insert (turns->rows, &row->hash, row);
    }
  op->takes_turn = TRUE;
  if (row->waiting.length == 0 && try_to_join (row, get_kind (op)))
    return TRUE;

  Waiter waiter = { get_kind (op), op->batch, on_turn };
  g_queue_push_tail (&row->waiting, g_memdup2 (&waiter, sizeof waiter));
  return FALSE;
}

/* The longest waiter goes next, with all others of its kind. */
static void
pass_turn (Row *row)
{
  for (GList *node = row->waiting.head, *next; node != NULL; node = next)
    {
      Waiter *waiter = node->data;

      next = node->next;
      if (try_to_join (row, waiter->kind))
        {
          hbr_loop_post (waiter->batch->client->loop, waiter->on_turn, waiter->batch);
          g_queue_delete_link (&row->waiting, node);
          g_free (waiter);
        }
    }
}

void
hbr_turns_leave (HbrOp *op)
{
  if (!op->takes_turn)
    return;

  HbrTurns *turns = op->batch->client->cluster->turns;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&turns->lock);
  Row *row = g_hash_table_lookup (turns->rows, &op->row_hash);

  op->takes_turn = FALSE;
  if (--row->n_in_turn == 0)
    pass_turn (row);
  if (row->n_in_turn == 0)
    g_hash_table_remove (turns->rows, &op->row_hash);
}
